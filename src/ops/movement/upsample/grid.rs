//! Where the elements of a resized axis lie in the original. All of it is in whole numbers, so that
//! a position exactly half-way between two elements rounds alike everywhere.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::ops::remap::AxisMap;

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Coordinates {
    /// (i + ½) / scale − ½
    #[default]
    HalfPixel,
    /// The same, centred where the scaled size is not a whole number
    HalfPixelSymmetric,
    /// The same, but 0 for an output of size 1
    PytorchHalfPixel,
    /// i·(size − 1) / (the new size − 1)
    AlignCorners,
    /// i / scale
    Asymmetric,
    /// (i + ½) / scale
    TfHalfPixelForNn,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Rounding {
    /// To nearest, and down from half-way
    #[default]
    RoundPreferFloor,
    /// To nearest, and up from half-way
    RoundPreferCeil,
    /// Down
    Floor,
    /// Up
    Ceil,
}

/// A scale: `more` elements in place of `fewer`.
#[derive(Clone, Copy)]
pub struct Ratio {
    pub more: i64,
    pub fewer: i64,
}

impl Ratio {
    /// The first convergent of the continued fraction that an f32 cannot tell from `scale`.
    pub fn near(scale: f64) -> Self {
        let mut before = Self { more: 0, fewer: 1 };
        let mut best = Self { more: 1, fewer: 0 };
        let mut rest = scale;
        while (best.value() - scale).abs() > scale * f64::from(f32::EPSILON) {
            let whole = rest as i64;
            let more = whole * best.more + before.more;
            let fewer = whole * best.fewer + before.fewer;
            (before, best, rest) = (best, Self { more, fewer }, 1.0 / rest.fract());
        }
        best
    }

    pub fn value(self) -> f64 {
        self.more as f64 / self.fewer as f64
    }
}

#[derive(Clone, Copy)]
pub struct Resized {
    pub from: usize,
    pub to: usize,
    pub scale: Ratio,
}

impl Resized {
    /// Whether the products in [`Self::map`] and in its use stay within 64 bits.
    pub fn is_tractable(self) -> bool {
        let size = self.from.max(self.to) as f64;
        16.0 * size * size * self.scale.more.max(self.scale.fewer) as f64 <= i64::MAX as f64
    }

    pub fn map(self, coordinates: Coordinates, rounding: Rounding) -> AxisMap {
        let from = self.from as i64;
        let to = self.to as i64;
        let Ratio { more, fewer } = self.scale;
        // The position is (scale·i + shift) / divisor.
        let (scale, shift, divisor) = match coordinates {
            Coordinates::PytorchHalfPixel | Coordinates::AlignCorners if to <= 1 => (0, 0, 1),
            Coordinates::HalfPixel | Coordinates::PytorchHalfPixel => {
                (2 * fewer, fewer - more, 2 * more)
            }
            Coordinates::HalfPixelSymmetric => {
                (2 * fewer, more * (from - 1) - fewer * (to - 1), 2 * more)
            }
            Coordinates::AlignCorners => (from - 1, 0, to - 1),
            Coordinates::Asymmetric => (fewer, 0, more),
            Coordinates::TfHalfPixelForNn => (2 * fewer, fewer, 2 * more),
        };
        let (scale, shift, divisor) = match rounding {
            Rounding::Floor => (scale, shift, divisor),
            Rounding::Ceil => (scale, shift + divisor - 1, divisor),
            Rounding::RoundPreferCeil => (2 * scale, 2 * shift + divisor, 2 * divisor),
            Rounding::RoundPreferFloor => (2 * scale, 2 * shift + divisor - 1, 2 * divisor),
        };
        AxisMap { scale, shift, divisor, ..AxisMap::identity(self.from) }
    }

    /// The reference's way to the same element. Each formula has one division of whole numbers, which
    /// in f64 gives whole and half-way positions exactly.
    pub fn nearest(self, index: usize, coordinates: Coordinates, rounding: Rounding) -> usize {
        let index = index as f64;
        let from = self.from as f64;
        let to = self.to as f64;
        let more = self.scale.more as f64;
        let fewer = self.scale.fewer as f64;
        let position = match coordinates {
            Coordinates::PytorchHalfPixel | Coordinates::AlignCorners if to <= 1.0 => 0.0,
            Coordinates::HalfPixel | Coordinates::PytorchHalfPixel => {
                (index + 0.5) * fewer / more - 0.5
            }
            Coordinates::HalfPixelSymmetric => {
                (from - 1.0) / 2.0 + (index + 0.5 - to / 2.0) * fewer / more
            }
            Coordinates::AlignCorners => index * (from - 1.0) / (to - 1.0),
            Coordinates::Asymmetric => index * fewer / more,
            Coordinates::TfHalfPixelForNn => (index + 0.5) * fewer / more,
        };
        let rounded = match rounding {
            Rounding::Floor => position.floor(),
            Rounding::Ceil => position.ceil(),
            Rounding::RoundPreferCeil => (position + 0.5).floor(),
            Rounding::RoundPreferFloor => (position - 0.5).ceil(),
        };
        rounded.clamp(0.0, from - 1.0) as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scale_that_was_an_f32_is_the_fraction_that_was_meant() {
        for (scale, fraction) in
            [(0.6f32, (3, 5)), (0.7, (7, 10)), (2.0, (2, 1)), (1.0 / 3.0, (1, 3))]
        {
            let Ratio { more, fewer } = Ratio::near(scale.into());
            assert_eq!((more, fewer), fraction);
        }
    }
}
