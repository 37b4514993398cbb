//! NNEF's operations that slide a window.

use serde_json::{Value, json};

use super::Converter;
use super::conversion::Conversion;

pub fn converter(operation: &str) -> Option<Converter> {
    Some(match operation {
        "conv" => ("input filter bias border padding stride dilation groups", conv),
        "deconv" => {
            ("input filter bias border padding stride dilation output_shape groups", deconv)
        }
        "max_pool" | "avg_pool" => ("input size border padding stride dilation", pool),
        "local_response_normalization" => ("input size alpha beta bias", lrn),
        "nearest_upsample" => ("input factor", upsample),
        _ => return None,
    })
}

/// One entry for each spatial axis in each list.
struct Window {
    stride: Vec<usize>,
    dilation: Vec<usize>,
    padding: Vec<[usize; 2]>,
    extents: Vec<usize>,
}

impl Window {
    /// The first `skipped` entries of each list are the batch's and the channels'. Without `padding`,
    /// `image` gets the least that leaves a window for each stride.
    fn read(
        c: &Conversion,
        image: &[usize],
        taps: &[usize],
        skipped: usize,
    ) -> Result<Self, String> {
        let list = |name, width: usize, neutral| match c.arguments.sizes(name)? {
            sizes if sizes.is_empty() => Ok(vec![neutral; width * taps.len()]),
            sizes
                if sizes.len() != width * (skipped + taps.len())
                    || neutral == 1 && sizes.contains(&0) =>
            {
                Err(format!("`{name}` does not fit the window"))
            }
            sizes if sizes[..width * skipped].iter().all(|size| *size == neutral) => {
                Ok(sizes[width * skipped..].to_vec())
            }
            _ => Err("a window over the batch or the channels is not supported".into()),
        };
        if image.len() != taps.len() || taps.contains(&0) {
            return Err("the window does not fit the input".into());
        }
        let stride = list("stride", 1, 1)?;
        let dilation = list("dilation", 1, 1)?;
        let extents = Vec::from_iter(
            taps.iter()
                .zip(&dilation)
                .map(|(taps, apart)| (taps - 1).saturating_mul(*apart).saturating_add(1)),
        );
        let mut padding = list("padding", 2, 0)?.as_chunks().0.to_vec();
        if c.arguments.sizes("padding")?.is_empty() {
            for (axis, size) in image.iter().enumerate() {
                let last = size.div_ceil(stride[axis]).saturating_sub(1) * stride[axis];
                let total = last.saturating_add(extents[axis]).saturating_sub(*size);
                padding[axis] = [total / 2, total - total / 2];
            }
        }
        Ok(Self { stride, dilation, padding, extents })
    }

    fn is_padded(&self) -> bool {
        self.padding.iter().any(|ends| *ends != [0, 0])
    }

    /// Pads `x` in a step of its own, for a border that the op lacks.
    fn pad_first(&mut self, c: &mut Conversion, x: &str, border: &str) -> Result<String, String> {
        let ends =
            |end: usize| [0, 0].into_iter().chain(self.padding.iter().map(move |ends| ends[end]));
        let pads = Vec::from_iter(ends(0).chain(ends(1)));
        self.padding.fill([0, 0]);
        c.step("pad", json!({"x": x, "pads": pads, "mode": super::movement::pad_mode(border)?}))
    }

    fn add_to(self, mut keys: Value) -> Value {
        keys["padding"] = json!(self.is_padded().then_some(&self.padding));
        for (key, sizes) in [("stride", self.stride), ("dilation", self.dilation)] {
            keys[key] = json!(sizes.iter().any(|size| *size != 1).then_some(sizes));
        }
        keys
    }
}

/// An image or a filter, with its shape.
fn spatial(c: &mut Conversion, name: &str) -> Result<(String, Vec<usize>), String> {
    let tensor = c.tensor(name)?;
    let shape = c.shape(&tensor)?;
    if shape.len() < 3 { Err(format!("`{name}` has no spatial axis")) } else { Ok((tensor, shape)) }
}

fn conv(c: &mut Conversion) -> Result<(), String> {
    let (mut x, image) = spatial(c, "input")?;
    let (w, filter) = spatial(c, "filter")?;
    let mut window = Window::read(c, &image[2..], &filter[2..], 0)?;
    let border = c.arguments.text("border", "constant");
    if window.is_padded() && !matches!(border, "constant" | "ignore") {
        x = window.pad_first(c, &x, border)?;
    }
    // 0 stands for a group for each channel.
    let groups =
        Some(c.arguments.size("groups", 1)?).filter(|groups| *groups > 0).unwrap_or(image[1]);
    let bias = c.per_channel("bias", filter[0])?;
    let keys = json!({"x": x, "w": w, "bias": bias, "groups": (groups != 1).then_some(groups)});
    c.finish("conv", window.add_to(keys))
}

fn deconv(c: &mut Conversion) -> Result<(), String> {
    let (x, image) = spatial(c, "input")?;
    let (w, filter) = spatial(c, "filter")?;
    if !matches!(c.arguments.text("border", "constant"), "constant" | "ignore") {
        return Err("only the border `constant` is supported".into());
    }
    let stated = c.arguments.sizes("output_shape")?;
    let stride = Window::read(c, &image[2..], &filter[2..], 0)?.stride;
    let usual = Vec::from_iter(
        image[2..].iter().zip(&stride).map(|(size, stride)| size.saturating_mul(*stride)),
    );
    // The padding is that of the convolution which this reverses.
    let window = Window::read(c, stated.get(2..).unwrap_or(&usual), &filter[2..], 0)?;
    let is_automatic = c.arguments.sizes("padding")?.is_empty();
    let wanted = stated.get(2..).or(is_automatic.then_some(&usual[..]));
    let mut lengthening = Vec::new();
    for (axis, wanted) in wanted.into_iter().flatten().enumerate() {
        let [before, after] = window.padding[axis];
        let full = usual[axis].saturating_sub(stride[axis]).saturating_add(window.extents[axis]);
        let extra = wanted.saturating_add(before + after).checked_sub(full);
        lengthening.push(extra.ok_or("`output_shape` is too small for the input")?);
    }
    let groups = match c.arguments.size("groups", 1)? {
        0 => stated.get(1).copied().unwrap_or(image[1]),
        groups => groups,
    };
    let keys = json!({
        "x": x,
        "w": w,
        "bias": c.per_channel("bias", filter[1].saturating_mul(groups))?,
        "groups": (groups != 1).then_some(groups),
        "output_padding": lengthening.iter().any(|extra| *extra > 0).then_some(&lengthening),
    });
    c.finish("conv_transpose", window.add_to(keys))
}

fn pool(c: &mut Conversion) -> Result<(), String> {
    let (mut x, image) = spatial(c, "input")?;
    let size = c.arguments.sizes("size")?;
    let [1, 1, taps @ ..] = &size[..] else {
        return Err("a window over the batch or the channels is not supported".into());
    };
    let mut window = Window::read(c, &image[2..], taps, 2)?;
    let kind = if c.operation() == "max_pool" { "max" } else { "average" };
    let border = c.arguments.text("border", "constant");
    // A constant border's zeros count in a mean, and may be a window's largest value.
    let counts_zeros = border == "constant" && kind == "average";
    if window.is_padded() && border != "ignore" && !counts_zeros {
        x = window.pad_first(c, &x, border)?;
    }
    let keys = json!({"x": x, "kind": kind, "window": taps, "count_include_pad": counts_zeros.then_some(true)});
    c.finish("pool", window.add_to(keys))
}

fn lrn(c: &mut Conversion) -> Result<(), String> {
    let (size, region) = match &c.arguments.sizes("size")?[..] {
        [1, size, rest @ ..] if rest.iter().all(|other| *other == 1) => (*size, "across_channels"),
        [1, 1, size, rest @ ..] if rest.iter().all(|other| other == size) => {
            (*size, "within_channel")
        }
        _ => {
            return Err("the region must lie across the channels, or be a square within one".into());
        }
    };
    let mut keys = json!({"x": c.tensor("input")?, "size": size, "region": region});
    for (key, default) in [("alpha", 1.0), ("beta", 0.5), ("bias", 1.0)] {
        keys[key] = c.arguments.number(key, default)?.into();
    }
    c.finish("lrn", keys)
}

fn upsample(c: &mut Conversion) -> Result<(), String> {
    let keys = json!({"x": c.tensor("input")?, "scales": c.arguments.sizes("factor")?});
    c.finish("upsample", keys)
}
