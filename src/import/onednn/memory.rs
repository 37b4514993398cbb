//! oneDNN's names for types, and its tags for layouts.

use super::Request;
use crate::import::NARROW_TYPES;
use crate::import::call::{Call, Term};
use crate::tensor::{DType, Layout, MAX_RANK};

const BLOCKED: &str = "oneDNN's blocked layouts run as plain ones, so a time includes any `+ reorders` that --steps shows";
pub const INPUTS_LAYOUT: &str = "the output has its input's layout, not the one named";

pub fn dtype(name: &str) -> Result<DType, String> {
    match name {
        "f4_e3m0" => Err(NARROW_TYPES.into()),
        _ => name.parse().map_err(|_| "unknown type".into()),
    }
}

/// benchdnn 2 runs the types together, as in `--cfg=u8s8f32`.
fn configured_types(names: &str) -> Result<[DType; 3], String> {
    let mut types = Vec::new();
    let mut rest = names;
    while let Some(digit) = rest.find(|c: char| c.is_ascii_digit()) {
        let after = rest[digit..].trim_start_matches(|c: char| c.is_ascii_digit());
        types.push(dtype(&rest[..rest.len() - after.len()])?);
        rest = after;
    }
    match (&types[..], rest) {
        (&[all], "") => Ok([all; 3]),
        (&[source, weights, destination], "") => Ok([source, weights, destination]),
        _ => Err("expected one type or three".into()),
    }
}

pub struct Tag {
    /// The axes from the outermost in.
    pub order: Vec<usize>,
    /// Whether oneDNN chose the layout, so that another library may choose its own.
    pub is_free: bool,
    /// Strides that stand in the tag's place.
    pub given: Option<Vec<u64>>,
}

impl Tag {
    pub fn is_plain(&self) -> bool {
        self.order.is_sorted() && self.given.is_none()
    }

    /// The image layout that it is, if it is one.
    pub fn layout(&self) -> Option<Layout> {
        let is_nhwc = Some(&self.order) == order("axb", self.order.len()).as_ref();
        if self.is_plain() { Some(Layout::Nchw) } else { is_nhwc.then_some(Layout::Nhwc) }
    }

    pub fn strides(&self, shape: &[u64]) -> Vec<u64> {
        let mut strides = vec![0; shape.len()];
        let mut stride = 1u64;
        for &axis in self.order.iter().rev() {
            strides[axis] = stride;
            stride = stride.saturating_mul(shape[axis].max(1));
        }
        self.given.clone().unwrap_or(strides)
    }
}

/// The order that a tag such as `acdb`, `axb` or `nhwc` gives to `rank` axes.
fn order(tag: &str, rank: usize) -> Option<Vec<usize>> {
    let letters = match tag {
        "nc" | "ncw" | "nchw" | "ncdhw" | "oi" | "oiw" | "oihw" | "oidhw" | "tn" | "tnc" => "abx",
        "nwc" | "nhwc" | "ndhwc" | "owi" | "ohwi" | "odhwi" => "axb",
        "cn" | "io" | "nt" | "ntc" => "bax",
        _ => tag,
    };
    let axis = |letter: u8| usize::from(letter.wrapping_sub(b'a'));
    let named: Vec<usize> = letters.bytes().filter(|letter| *letter != b'x').map(axis).collect();
    let mut order = Vec::new();
    for letter in letters.bytes() {
        match letter {
            b'x' => order.extend((0..rank).filter(|axis| !named.contains(axis))),
            _ if axis(letter) >= rank && letters.contains('x') => {}
            _ => order.push(axis(letter)),
        }
    }
    (order.len() == rank && (0..rank).all(|axis| order.contains(&axis))).then_some(order)
}

impl Request<'_> {
    /// The types of the source, the weights and the destination.
    pub(super) fn types(&mut self) -> Result<[DType; 3], String> {
        let all = self.options.take("dt", |list| {
            match list.split(':').map(dtype).collect::<Result<Vec<_>, _>>()?[..] {
                [all] => Ok([all; 3]),
                [source, destination] => Ok([source, source, destination]),
                [source, weights, destination] => Ok([source, weights, destination]),
                _ => Err("expected at most three types".into()),
            }
        })?;
        let mut types =
            all.or(self.options.take("cfg", configured_types)?).unwrap_or([DType::F32; 3]);
        for (own, name) in types.iter_mut().zip(["sdt", "wdt", "ddt"]) {
            *own = self.options.take(name, dtype)?.unwrap_or(*own);
        }
        Ok(types)
    }

    /// The type of an op that keeps it.
    pub(super) fn one_type(&mut self) -> Result<DType, String> {
        match self.types()? {
            [source, _, destination] if source == destination => Ok(source),
            [source, _, destination] => {
                Err(format!("this op cannot turn {source} into {destination}"))
            }
        }
    }

    /// `--bia-dt`, else f32 or f64 where the direction asks for a bias.
    pub(super) fn bias_type(
        &mut self,
        asked: bool,
        source: DType,
    ) -> Result<Option<DType>, String> {
        let read = |name| if name == "undef" { Ok(None) } else { dtype(name).map(Some) };
        let usual = if source == DType::F64 { source } else { DType::F32 };
        Ok(self.options.take("bia-dt", read)?.flatten().or(asked.then_some(usual)))
    }

    pub(super) fn tag(&mut self, name: &str, rank: usize) -> Result<Tag, String> {
        let tag = self.options.text(name)?;
        self.read_tag(tag, rank)
    }

    pub(super) fn read_tag(&mut self, tag: Option<&str>, rank: usize) -> Result<Tag, String> {
        if rank > MAX_RANK {
            return Err(format!("a tensor has more than {MAX_RANK} axes"));
        }
        let tag = tag.unwrap_or("any");
        // A source and a destination may be named together.
        let (tag, second) = tag.split_once(':').unwrap_or((tag, tag));
        if second != tag && second != "any" {
            return Err("this op keeps its input's layout".into());
        }
        let is_blocked = tag.contains(|c: char| c.is_ascii_digit());
        if is_blocked {
            self.notes.push(BLOCKED.into());
        }
        if is_blocked || tag == "any" {
            return Ok(Tag { order: (0..rank).collect(), is_free: true, given: None });
        }
        let unfit = || format!("the layout `{tag}` does not fit {rank} axes");
        Ok(Tag { order: order(tag, rank).ok_or_else(unfit)?, is_free: false, given: None })
    }

    /// The layout that the named tags agree on.
    pub(super) fn layout(&mut self, names: &[&str], rank: usize) -> Result<Layout, String> {
        let mut layouts = Vec::new();
        for name in names {
            let tag = self.tag(name, rank)?;
            if !tag.is_free {
                layouts.push(tag.layout().ok_or("an image's layout is nchw or nhwc")?);
            }
        }
        if layouts.iter().any(|layout| *layout != layouts[0]) {
            self.notes.push(INPUTS_LAYOUT.into());
        }
        Ok(layouts.first().copied().unwrap_or_default())
    }
}

impl Call {
    /// An input whose whole shape is the field `shape`, laid out as `tag` says.
    pub(super) fn tagged_input(&mut self, name: &'static str, shape: &[u64], tag: &Tag) {
        let strides: Option<Term> =
            (!tag.is_plain()).then(|| self.field("strides", tag.strides(shape)));
        let shape = self.field("shape", shape);
        let dtype = self.problem.dtype;
        self.input(name, name, shape, dtype).strides = strides;
    }
}
