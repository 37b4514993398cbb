//! out[n, c, i, j] = the crop of x[n, c] at ((i + ½) / scale − ½, (j + ½) / scale − ½)

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::bilinear::Bilinear;
use super::four_sizes;
use crate::host::{self, Routine, Threads};
use crate::kernel::{Kernels, Limits};
use crate::ops::remap::{self, AxisMap, Remap};
use crate::ops::{Data, Expected, Input, Op, OpError, Port, Role, Sink, checks, defaults, stream};
use crate::ops::{HardSet, hard};
use crate::primitive::Operand;
use crate::tensor::TensorDesc;

/// A rectangle of each image, enlarged by a whole factor.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CropAndResize {
    /// N, C, H, W. `bilinear` needs a floating type.
    x: Input,
    /// The rectangle's first column.
    #[serde(default)]
    left: usize,
    /// The rectangle's first row.
    #[serde(default)]
    top: usize,
    /// The rectangle's columns.
    width: usize,
    /// The rectangle's rows.
    height: usize,
    /// The factor.
    #[serde(default = "defaults::whole_one")]
    scale: usize,
    /// How the new elements are made.
    #[serde(default)]
    mode: Interpolation,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Interpolation {
    /// Each element is repeated
    #[default]
    Nearest,
    /// Weighs the four nearest centres of pixels within the rectangle
    Bilinear,
}

impl CropAndResize {
    fn blends(&self) -> bool {
        self.mode == Interpolation::Bilinear && self.scale > 1
    }

    fn nearest(&self, out: &[Operand]) -> Remap {
        let mut remap = Remap::identity(&self.x, &out[0]);
        for (axis, first, length) in [(2, self.top, self.height), (3, self.left, self.width)] {
            remap.axes[axis] =
                AxisMap { first, divisor: self.scale as i64, ..AxisMap::identity(length) };
        }
        remap
    }

    fn bilinear(&self, out: &[Operand]) -> Bilinear {
        let mut crop = self.x.operand().clone();
        crop.desc.shape[2..].copy_from_slice(&[self.height, self.width]);
        let start = self.top * self.x.strides[2] + self.left * self.x.strides[3];
        Bilinear { crop, start, scale: self.scale, out: out[0].clone() }
    }

    /// The two elements round the place of `index`, each with its weight.
    fn neighbours(&self, index: usize, first: usize, length: usize) -> [(usize, f64); 2] {
        let place =
            ((index as f64 + 0.5) / self.scale as f64 - 0.5).clamp(0.0, length as f64 - 1.0);
        [
            (first + place as usize, 1.0 - place.fract()),
            (first + place.ceil() as usize, place.fract()),
        ]
    }
}

impl Op for CropAndResize {
    fn ports(&mut self) -> Vec<Port<'_>> {
        vec![Port::new("x", Role::Image, &mut self.x)]
    }

    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        let [images, channels, rows, columns] = four_sizes(&self.x, "N, C, H, W")?;
        if self.mode == Interpolation::Bilinear {
            checks::floating("x", &self.x)?;
        }
        if self.scale == 0 {
            return Err(OpError::new("scale", "scale is 0", "use 1 to keep the size"));
        }
        for (key, first, length, size) in
            [("height", self.top, self.height, rows), ("width", self.left, self.width, columns)]
        {
            if first.saturating_add(length) > size {
                let cause =
                    format!("a {key} of {length} from {first} on overruns the image's {size}");
                return Err(OpError::new(key, cause, "keep the rectangle within the image"));
            }
        }
        let [height, width] = [self.height, self.width].map(|size| size.saturating_mul(self.scale));
        Ok(vec![TensorDesc::with_layout(
            self.x.dtype,
            &[images, channels, height, width],
            self.x.layout(),
        )])
    }

    /// Four products and sums for each element that is blended.
    fn flops(&self) -> u64 {
        let blended = self.outputs().ok().filter(|_| self.blends());
        blended.map_or(0, |out| (out[0].elements() as u64).saturating_mul(8))
    }

    fn bytes_read(&self, _port: &str) -> Option<usize> {
        Some(self.x.shape[0] * self.x.shape[1] * self.height * self.width * self.x.dtype.size())
    }

    fn hard_data(&self) -> Vec<HardSet> {
        vec![hard::wide(self.x.operand())]
    }

    fn reference(&self, data: &Data, out: &[Operand], sink: &dyn Sink) {
        let x = data.of(&self.x);
        let desc = &out[0].desc;
        if !self.blends() {
            let source = |axis, index| match axis {
                2 => Some(self.top + index / self.scale),
                3 => Some(self.left + index / self.scale),
                _ => Some(index),
            };
            return remap::reference(x, (0, desc), sink, 0.0, source);
        }
        let planes = x.desc.permuted(&[0, 1]);
        let height = desc.shape[2];
        let width = desc.shape[3];
        stream(sink, 0, desc.elements(), |start, expected| {
            for (expected, position) in expected.iter_mut().zip(start..) {
                let plane = planes.offset_of(position / width / height);
                let mut size = 0.0;
                expected.value = 0.0;
                for (row, down) in self.neighbours(position / width % height, self.top, self.height)
                {
                    for (column, across) in self.neighbours(position % width, self.left, self.width)
                    {
                        let corner = x.stored_at(
                            plane + row * x.desc.strides[2] + column * x.desc.strides[3],
                        );
                        expected.value += down * across * corner;
                        size += corner.abs();
                    }
                }
                // The weights may come from a coordinate that was rounded whole.
                let roundings = 4 + (self.height + self.width) / 4;
                let noise = desc.dtype.working().roundoff() * roundings as f64 * size;
                *expected = Expected { noise, ..*expected };
            }
        });
    }

    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
        if self.blends() {
            self.bilinear(out).kernels(limits)
        } else {
            self.nearest(out).kernels(limits)
        }
    }

    fn routine(&self, out: &[Operand], threads: &Threads) -> Option<host::Result<Routine>> {
        Some(Ok(match self.blends() {
            true => self.bilinear(out).routine(threads),
            false => self.nearest(out).routine(threads),
        }))
    }
}
