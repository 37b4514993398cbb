//! One spatial axis of a convolution or a pooling, however a format fixes its padding.

use serde_json::Value;

use super::call::{Call, Term, joined, to_value};

/// No real image comes near this, and products of such sizes fit in 128 bits.
const LARGEST: u64 = 1 << 32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Axis {
    pub input: u64,
    pub output: u64,
    pub kernel: u64,
    pub stride: u64,
    /// 1 is dense.
    pub dilation: u64,
    /// Before and after.
    pub padding: [u64; 2],
}

impl Axis {
    /// One of the three methods that follow then settles the padding and the output.
    pub fn new(input: u64, kernel: u64, stride: u64, dilation: u64) -> Result<Self, String> {
        if [input, kernel, stride, dilation].iter().any(|size| !(1..=LARGEST).contains(size)) {
            return Err("a size, stride or dilation is 0, or past 2³²".into());
        }
        Ok(Self { input, output: 0, kernel, stride, dilation, padding: [0, 0] })
    }

    pub fn pad_evenly(&mut self, padding: i128) -> Result<(), String> {
        self.padding = [checked(padding)?; 2];
        let room = i128::from(self.input) + 2 * padding - self.extent();
        if room < 0 {
            return Err("the window is larger than the padded image".into());
        }
        self.output = checked(room / i128::from(self.stride) + 1)?;
        Ok(())
    }

    /// Without `before`, the padding is split in two, with the larger part after the image.
    pub fn pad_to_give(&mut self, output: u64, before: Option<i128>) -> Result<(), String> {
        let stride = i128::from(self.stride);
        let total = (i128::from(output) - 1) * stride + self.extent() - i128::from(self.input);
        let before = before.unwrap_or(total / 2);
        // Less than a stride more at the end adds no window, and libraries prefer equal sides.
        let enough = total - before..total - before + stride;
        let after = if enough.contains(&before) { before } else { enough.start.max(0) };
        self.padding =
            [checked(before)?, checked(if enough.contains(&after) { after } else { -1 })?];
        self.output = output;
        Ok(())
    }

    /// Turns the axis of a transposed convolution into that of the convolution it reverses.
    pub fn transpose(&mut self, padding: i128, output_padding: u64) -> Result<(), String> {
        let output = self.input;
        let spread = (i128::from(output) - 1) * i128::from(self.stride) + self.extent();
        self.input = checked(spread - 2 * padding + i128::from(output_padding))?;
        self.pad_to_give(output, Some(padding))
    }

    /// How much of the padded image lies after the last window.
    pub fn unused(&self) -> u64 {
        let padded = i128::from(self.input + self.padding[0] + self.padding[1]);
        (padded - self.extent()).rem_euclid(self.stride.into()) as u64
    }

    fn extent(&self) -> i128 {
        i128::from(self.kernel - 1) * i128::from(self.dilation) + 1
    }
}

fn checked(size: i128) -> Result<u64, String> {
    match u64::try_from(size) {
        Ok(size) if size <= LARGEST => Ok(size),
        Ok(_) => Err("a size is past 2³²".into()),
        Err(_) => Err("negative padding would crop the image".into()),
    }
}

/// Such as `k3 s2` or `k1x7`.
pub fn label(axes: &[Axis]) -> String {
    let brief = |size: fn(&Axis) -> u64| {
        let sizes: Vec<u64> = axes.iter().map(size).collect();
        joined(if sizes.iter().all(|size| *size == sizes[0]) { &sizes[..1] } else { &sizes })
    };
    match (brief(|axis| axis.kernel), brief(|axis| axis.stride)) {
        (kernel, stride) if stride == "1" => format!("k{kernel}"),
        (kernel, stride) => format!("k{kernel} s{stride}"),
    }
}

pub const INPUT: [&str; 3] = ["d", "h", "w"];
pub const OUTPUT: [&str; 3] = ["out_d", "out_h", "out_w"];
pub const KERNEL: [&str; 3] = ["kd", "kh", "kw"];

impl Call {
    /// `leading`, then a field for each of at most three spatial sizes.
    pub fn image_shape(
        &mut self,
        leading: [Term; 2],
        names: [&'static str; 3],
        sizes: &[u64],
    ) -> Vec<Term> {
        let named = names[3 - sizes.len()..].iter().zip(sizes);
        leading.into_iter().chain(named.map(|(name, size)| self.field(name, size))).collect()
    }

    /// A key with one entry an axis, or a scalar where they agree.
    pub fn per_axis(&mut self, key: &'static str, values: impl Iterator<Item: Into<Value>>) {
        let values: Vec<Value> = values.map(Into::into).collect();
        match values.iter().all(|value| *value == values[0] && value.is_number()) {
            true => self.parameter(key, &values[0]),
            false => self.parameter(key, values),
        }
    }

    /// The keys `stride`, `padding` and, if it is not 1, `dilation`.
    pub fn window_keys(&mut self, axes: &[Axis]) {
        let padding = |axis: &Axis| match axis.padding {
            [before, after] if before == after => before.into(),
            uneven => to_value(uneven),
        };
        self.per_axis("stride", axes.iter().map(|axis| axis.stride));
        self.per_axis("padding", axes.iter().map(padding));
        if axes.iter().any(|axis| axis.dilation != 1) {
            self.per_axis("dilation", axes.iter().map(|axis| axis.dilation));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn padding(input: u64, output: u64, before: Option<i128>) -> Result<[u64; 2], String> {
        let mut axis = Axis::new(input, 3, 2, 1)?;
        axis.pad_to_give(output, before).map(|()| axis.padding)
    }

    #[test]
    fn the_trailing_padding_is_what_the_output_implies() {
        assert_eq!(padding(8, 4, Some(1)), Ok([1, 1]));
        assert_eq!(padding(32, 16, None), Ok([0, 1]));
        assert_eq!(padding(50, 26, Some(1)), Ok([1, 2]));
        assert_eq!(padding(20, 9, Some(0)), Ok([0, 0]));
        assert!(padding(20, 8, Some(0)).unwrap_err().contains("crop"));
    }
}
