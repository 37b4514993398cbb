//! A window that slides over an image, as convolutions and pooling have.

/// One spatial axis. Tap `t` of output `o` reads input `o·stride + t·dilation − padding[0]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WindowAxis {
    /// The number of taps, at least 1.
    pub size: usize,
    pub stride: usize,
    /// 1 where the taps are neighbours.
    pub dilation: usize,
    /// Before and after the image.
    pub padding: [usize; 2],
}

impl WindowAxis {
    /// Each output reads the input at its own place.
    pub const POINT: Self = Self { size: 1, stride: 1, dilation: 1, padding: [0, 0] };

    /// From the first tap to the last, both included.
    pub fn extent(&self) -> usize {
        (self.size - 1).saturating_mul(self.dilation).saturating_add(1)
    }

    /// The least padding after an image of `input` elements that gives `output` windows. Where it is
    /// at most `padding[0]`, a library that pads both ends alike may serve an uneven padding.
    pub fn needed_after(&self, input: usize, output: usize) -> usize {
        let reach = output.saturating_sub(1) * self.stride + self.extent();
        reach.saturating_sub(self.padding[0] + input)
    }
}
