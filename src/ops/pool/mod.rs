//! out = the maximum or the mean of each window of each channel; and the gradient of that.

mod kernel;
mod reference;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::window::{self, with_window_keys};
use super::{Data, Input, Op, OpError, PerAxis, Port, Role, Sink, checks};
use crate::kernel::{Kernels, Limits};
use crate::ops::{HardSet, hard};
use crate::primitive::{self, Operand, PoolKind, Primitive, WindowAxis};
use crate::tensor::{DType, TensorDesc};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "PoolKind")]
enum Kind {
    /// The largest value. NaN is passed on, and padding never wins.
    Max,
    /// The mean; 0 for a window that holds only padding.
    Average,
}

/// Declares an op's struct with the keys of a pool after its own.
macro_rules! with_pool_keys {
    ($(#[$meta:meta])* pub struct $name:ident { $($fields:tt)* }) => {
        with_window_keys! {
            $(#[$meta])*
            pub struct $name {
                $($fields)*
                /// What a window gives.
                kind: Kind,
                /// The taps of a window: one number, or one for each spatial axis.
                window: Option<PerAxis<usize>>,
                /// In place of `window`: one window covers each whole image.
                #[serde(default)]
                global: bool,
                /// Keeps a last window that hangs over the end, unless it starts past the image.
                #[serde(default)]
                ceil_mode: bool,
                /// Whether an average counts the padding's zeros.
                #[serde(default)]
                count_include_pad: bool,
            }
        }

        impl $name {
            /// The forward problem, as a step of its own.
            fn forward(&self) -> Result<primitive::Pool, OpError> {
                let taps = taps(&self.x, self.window.as_ref(), self.global)?;
                let window = self.window_keys().over(&self.x.shape[2..], &taps)?;
                let out = Operand { buffer: 1, desc: output(&self.x, &window, self.global, self.ceil_mode)? };
                let kind = match self.kind {
                    Kind::Max => PoolKind::Max,
                    Kind::Average if self.count_include_pad => PoolKind::AverageWithPadding,
                    Kind::Average => PoolKind::Average,
                };
                Ok(primitive::Pool { kind, x: self.x.operand().clone(), out, window })
            }

            fn checked(&self) -> primitive::Pool {
                self.forward().expect("the shapes were checked")
            }
        }
    };
}

with_pool_keys! {
    /// The maximum or the mean of each window of each channel, over one to three axes.
    ///
    /// As in ONNX, the stride is 1 by default, not the window's size.
    pub struct Pool {
        /// The images, `[N, C, H, W]`, of a floating type, i8 or u8.
        x: Input,
    }
}

with_pool_keys! {
    /// The gradient of `pool` with respect to its images. The keys are the forward pass's.
    ///
    /// Of equal maxima, the first in row-major order takes the whole gradient.
    pub struct PoolBackward {
        /// The images, `[N, C, H, W]`, of a floating type. An average uses only their shape.
        x: Input,
        /// The gradient of the forward pass's output.
        dy: Input,
        /// The output of the forward step on `x`, for libraries that find the maxima by it.
        y: Option<Input>,
    }
}

fn taps(x: &Input, written: Option<&PerAxis<usize>>, global: bool) -> Result<Vec<usize>, OpError> {
    window::check_image("x", &x.shape)?;
    let image = &x.shape[2..];
    match (written, global) {
        (Some(taps), false) => window::sizes("window", taps, image.len(), 1),
        (None, true) if image.contains(&0) => {
            let cause = format!("x is {:?}, an image without elements", x.shape);
            Err(OpError::new("x", cause, "give each spatial axis a size of 1 or more"))
        }
        (None, true) => Ok(image.to_vec()),
        (Some(_), true) => {
            Err(OpError::new("global", "a global pool has no window", "keep one of them"))
        }
        (None, false) => {
            Err(OpError::new("window", "there is no window", "add window, or global: true"))
        }
    }
}

fn output(
    x: &Input,
    window: &[WindowAxis],
    global: bool,
    ceil: bool,
) -> Result<TensorDesc, OpError> {
    if global && window.iter().any(|axis| axis.padding != [0, 0] || axis.dilation != 1) {
        return Err(OpError::new(
            "global",
            "a global pool has no padding or dilation",
            "remove them",
        ));
    }
    let counts = window::counts("window", &x.shape[2..], window, ceil)?;
    Ok(TensorDesc::with_layout(x.dtype, &[&x.shape[..2], &counts].concat(), x.layout()))
}

/// One comparison or sum for each tap.
fn flops(pool: &primitive::Pool) -> u64 {
    let sizes = pool.window.iter().map(|axis| axis.size).chain([pool.out.desc.elements()]);
    sizes.fold(1, |flops, size| flops.saturating_mul(size as u64))
}

fn named_sizes(pool: &primitive::Pool) -> Vec<(&'static str, usize)> {
    window::named_sizes(&pool.x.desc, &pool.out.desc, &pool.window)
}

impl Op for Pool {
    fn ports(&mut self) -> Vec<Port<'_>> {
        vec![Port::new("x", Role::Image, &mut self.x)]
    }

    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        if !matches!(self.x.dtype, DType::I8 | DType::U8) {
            checks::floating("x", &self.x)?;
        }
        Ok(vec![self.forward()?.out.desc])
    }

    fn flops(&self) -> u64 {
        flops(&self.checked())
    }

    fn sizes(&self) -> Vec<(&'static str, usize)> {
        named_sizes(&self.checked())
    }

    fn hard_data(&self) -> Vec<HardSet> {
        let mut sets = hard::for_choosing(self.x.operand(), true);
        sets.extend(hard::nans(self.x.operand(), 16).filter(|_| matches!(self.kind, Kind::Max)));
        sets
    }

    fn reference(&self, data: &Data, _: &[Operand], sink: &dyn Sink) {
        reference::forward(&self.checked(), data, sink);
    }

    fn kernels(&self, _: &[Operand], limits: &Limits) -> Kernels {
        kernel::forward(&self.checked(), limits).into()
    }

    fn primitive(&self, _: &[Operand]) -> Option<Primitive> {
        Some(Primitive::Pool(self.checked()))
    }
}

impl PoolBackward {
    fn lowered(&self, out: &[Operand]) -> primitive::PoolBackward {
        let primitive::Pool { kind, x, window, .. } = self.checked();
        let y = self.y.as_ref().map(|y| y.operand().clone());
        let dy = self.dy.operand().clone();
        primitive::PoolBackward { kind, x, y, dy, dx: out[0].clone(), window }
    }
}

impl Op for PoolBackward {
    fn ports(&mut self) -> Vec<Port<'_>> {
        let images = [("x", &mut self.x), ("dy", &mut self.dy)];
        let images = images.into_iter().map(|(name, input)| Port::new(name, Role::Image, input));
        images.chain(Port::optional("y", Role::Image, &mut self.y)).collect()
    }

    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        checks::floating("x", &self.x)?;
        let result = self.forward()?.out.desc;
        for (key, input) in [("dy", &self.dy)].into_iter().chain(self.y.iter().map(|y| ("y", y))) {
            checks::like(key, input, &result, "the forward pass's output")?;
        }
        Ok(vec![TensorDesc::with_layout(self.x.dtype, &self.x.shape, self.x.layout())])
    }

    fn flops(&self) -> u64 {
        flops(&self.checked())
    }

    fn reads(&self, port: &str) -> bool {
        port == "dy" || (port == "x" && self.kind == Kind::Max)
    }

    fn sizes(&self) -> Vec<(&'static str, usize)> {
        named_sizes(&self.checked())
    }

    fn hard_data(&self) -> Vec<HardSet> {
        let mut sets = vec![hard::wide(self.dy.operand())];
        // A given `y` must stay the pool of `x`.
        if matches!(self.kind, Kind::Max) && self.y.is_none() {
            let hint = "does the first of equal elements get the gradient?";
            sets.push(hard::far(self.x.operand(), true, hint));
        }
        sets
    }

    fn reference(&self, data: &Data, out: &[Operand], sink: &dyn Sink) {
        reference::backward(&self.lowered(out), data, sink);
    }

    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
        kernel::backward(&self.lowered(out), limits)
    }

    fn primitive(&self, out: &[Operand]) -> Option<Primitive> {
        Some(Primitive::PoolBackward(Box::new(self.lowered(out))))
    }
}
