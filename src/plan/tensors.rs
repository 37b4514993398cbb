//! An input tensor's description and contents, settled when the first step reads it.

use xxhash_rust::xxh3::xxh3_64;

use super::document::Document;
use super::{Buffer, Contents};
use crate::ops::Role;
use crate::spec::{Context, Fault, NodeId, TensorSpec};
use crate::tensor::{
    DType, FileHeader, Fill, Layout, MAX_RANK, Probabilities, TensorDesc, TensorFile,
};

/// What the first reader of a tensor, and the case's variables, make its defaults.
pub struct Defaults {
    pub role: Role,
    pub dtype: DType,
    /// `None` for a tensor that is no image.
    pub layout: Option<Layout>,
}

pub fn filled(
    name: &str,
    fill: Fill,
    is_stated: bool,
    probabilities: Option<Probabilities>,
) -> Contents {
    Contents::Fill { fill, seed: xxh3_64(name.as_bytes()), is_stated, probabilities }
}

/// The contents are left out where the reading op is to choose the fill.
pub fn input(
    document: &Document,
    context: &Context,
    (name, node): (&str, NodeId),
    defaults: &Defaults,
) -> Result<Buffer, Fault> {
    let place = |key| context.tree.place_of(node, key);
    let spec: TensorSpec = context.at(node).short_for("shape")?.read()?;
    let sources = [spec.fill.is_some(), spec.values.is_some(), spec.file.is_some()];
    if sources.iter().filter(|given| **given).count() > 1 {
        let cause = format!("`{name}` has more than one of `fill`, `values` and `file`");
        return Err(Fault::new(node.key(), cause, "keep one of them"));
    }
    let supplied = document.supplied.iter().find(|(other, _)| other == name);
    let own_file =
        spec.file.as_ref().map(|text| TensorFile::parse(text, |p| context.tree.resolve(p)));
    let file_fault = |message: String| match supplied {
        Some(_) => Fault::from_message(node.key(), &message).within(format!("--input {name}")),
        None => Fault::from_message(place("file"), &message),
    };
    let file = supplied.map(|(_, file)| file.clone()).or(own_file);
    let header = file.as_ref().map(|file| document.header(file)).transpose().map_err(file_fault)?;

    let shape = match (&spec.shape, &header, &file) {
        (Some(shape), Some(FileHeader { shape: stored, .. }), Some(file)) if shape != stored => {
            return Err(file_fault(format!(
                "`{name}` is {shape:?}, but {} holds {stored:?}; make the shapes agree",
                file.path.display()
            )));
        }
        (Some(shape), ..) | (_, Some(FileHeader { shape, .. }), _) => shape,
        _ => return Err(Fault::new(node.key(), format!("`{name}` has no shape"), "add `shape:`")),
    };
    let stored = header.as_ref().map(|header| header.dtype).filter(|_| spec.file.is_some());
    let dtype = spec.dtype.unwrap_or_else(|| match (stored, defaults.role) {
        (Some(stored), _) if !stored.is_float() => stored,
        (_, Role::Fixed(dtype)) => dtype,
        _ => {
            context.scope.count_as_read("dtype");
            defaults.dtype
        }
    });
    if defaults.layout.is_some() && spec.layout.is_none() && spec.strides.is_none() {
        context.scope.count_as_read("layout");
    }
    let mut desc =
        TensorDesc::with_layout(dtype, shape, spec.layout.or(defaults.layout).unwrap_or_default());
    if let Some(strides) = spec.strides {
        if spec.layout.is_some() {
            let cause = format!("`{name}` has both `layout` and `strides`");
            return Err(Fault::new(place("strides"), cause, "keep one of them"));
        }
        if strides.len() != shape.len() {
            let cause = format!("`{name}` is {shape:?}, but its strides are {strides:?}");
            return Err(Fault::new(place("strides"), cause, "give one stride for each axis"));
        }
        desc.strides = strides;
    }
    check_size(name, &desc, place("shape"))?;

    let contents = match (file, spec.values, spec.fill) {
        (Some(TensorFile { path, tensor }), ..) => Some(Contents::File { path, tensor }),
        (_, Some(values), _) => {
            check_values(name, &desc, &values).map_err(|f| f.or_at(place("values")))?;
            Some(Contents::Values(values))
        }
        (.., Some(fill)) => {
            check_fill(fill, dtype).map_err(|fault| fault.or_at(place("fill")))?;
            Some(filled(name, fill, true, None))
        }
        _ => None,
    };
    Ok(Buffer { contents, is_static: spec.is_static, ..Buffer::new(name, desc) })
}

pub fn check_size(name: &str, desc: &TensorDesc, node: NodeId) -> Result<(), Fault> {
    if desc.rank() > MAX_RANK {
        let cause = format!("`{name}` has rank {}, past the limit of {MAX_RANK}", desc.rank());
        return Err(Fault::new(node, cause, "merge some of its axes"));
    }
    // A stride counts even on an axis of one element, since kernels multiply by it.
    if !desc.is_addressable() || desc.strides.iter().any(|stride| *stride >= 1 << 56) {
        let cause = format!("`{name}` is {:?}, which is too large to address", desc.shape);
        return Err(Fault::new(node, cause, "keep it below the limit of 2^56 elements and bytes"));
    }
    if desc.dtype.is_4_bit() {
        let dtype = desc.dtype;
        if !desc.shape.last().is_some_and(|size| size.is_multiple_of(2)) {
            let cause = format!("`{name}` is {:?}, but {dtype} packs two to a byte", desc.shape);
            return Err(Fault::new(node, cause, "give its last axis an even size"));
        }
        if !desc.is_packed() {
            let cause = format!("`{name}` is {dtype}, which is packed along its last axis");
            return Err(Fault::new(node, cause, "remove its `strides` or `layout`"));
        }
    }
    Ok(())
}

/// Floats are rounded to their type, but an integer type takes only what it can hold.
pub fn check_number(value: f64, dtype: DType) -> Result<(), Fault> {
    if dtype.is_float() || dtype.round(value) == value {
        return Ok(());
    }
    let (lowest, highest) = dtype.range();
    let remedy = format!("use whole numbers from {lowest} to {highest}, or another type");
    Err(Fault::new(NodeId::NONE, format!("{dtype} cannot hold {value}"), remedy))
}

fn check_values(name: &str, desc: &TensorDesc, values: &[f64]) -> Result<(), Fault> {
    if values.len() != desc.elements() {
        let cause = format!("`{name}` is {:?}, but has {} values", desc.shape, values.len());
        return Err(Fault::new(NodeId::NONE, cause, format!("give {}", desc.elements())));
    }
    values.iter().try_for_each(|value| check_number(*value, desc.dtype))
}

fn check_fill(fill: Fill, dtype: DType) -> Result<(), Fault> {
    let refuse = |cause: String, remedy| Err(Fault::new(NodeId::NONE, cause, remedy));
    match fill {
        Fill::Uniform([low, high]) if !(0.0..f64::INFINITY).contains(&(high - low)) => {
            refuse(format!("[{low}, {high}] is no range"), "write finite bounds, the lower first")
        }
        Fill::Integers([low, high]) if low > high => {
            refuse(format!("[{low}, {high}] is no range"), "write the lower bound first")
        }
        Fill::Integers(bounds) => bounds.iter().try_for_each(|n| check_number(*n as f64, dtype)),
        Fill::Normal(deviation) if !(0.0..f64::INFINITY).contains(&deviation) => {
            refuse(format!("{deviation} is no standard deviation"), "write 0 or more")
        }
        Fill::Constant(value) => check_number(value, dtype),
        _ => Ok(()),
    }
}
