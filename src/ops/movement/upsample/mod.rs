//! out[i] = x[the whole number nearest to i / scale] along each resized axis.

mod grid;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::grid::{Coordinates, Ratio, Resized, Rounding};
use crate::host::{self, Routine, Threads};
use crate::kernel::{Kernels, Limits};
use crate::ops::remap::{self, Remap};
use crate::ops::{Data, Input, Op, OpError, PerAxis, Port, Role, Sink, checks};
use crate::ops::{HardSet, hard};
use crate::primitive::Operand;
use crate::tensor::TensorDesc;

/// A larger or smaller copy, each element taken from the nearest one, as by ONNX's Resize.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Upsample {
    /// Of any type.
    x: Input,
    /// What each size is multiplied by, rounding down: one number for all of `axes`, or one for each.
    scales: Option<PerAxis<f64>>,
    /// In place of `scales`, the new sizes.
    sizes: Option<PerAxis<usize>>,
    /// By default the last axes, as many as are listed; for one number, all but N and C.
    axes: Option<Vec<i64>>,
    /// Where element i of the output lies in `x`.
    #[serde(default)]
    coordinate_transformation_mode: Coordinates,
    /// How that position becomes a whole number.
    #[serde(default)]
    nearest_mode: Rounding,
    /// How `sizes` is understood.
    #[serde(default)]
    keep_aspect_ratio_policy: AspectPolicy,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum AspectPolicy {
    /// Each axis gets its size
    #[default]
    Stretch,
    /// One scale, the largest that exceeds no size
    NotLarger,
    /// One scale, the smallest that reaches every size
    NotSmaller,
}

impl Upsample {
    fn chosen_axes(&self, listed: usize) -> Result<Vec<usize>, OpError> {
        let rank = self.x.rank();
        match &self.axes {
            Some(axes) => checks::axes("axes", Some(axes), &self.x),
            None if listed == 1 && rank > 2 => Ok((2..rank).collect()),
            None => Ok((rank.saturating_sub(listed)..rank).collect()),
        }
    }

    fn by_scales(&self, scales: &PerAxis<f64>) -> Result<Vec<(usize, Resized)>, OpError> {
        let axes = self.chosen_axes(scales.written().len())?;
        let resized = |(&axis, scale): (&usize, f64)| {
            if !(1e-6..=1e6).contains(&scale) {
                let remedy = "give a positive number, between a millionth and a million";
                return Err(OpError::new("scales", format!("a scale is {scale}"), remedy));
            }
            let from = self.x.shape[axis];
            let scale = Ratio::near(scale);
            let to = (from as f64 * scale.more as f64 / scale.fewer as f64) as usize;
            Ok((axis, Resized { from, to, scale }))
        };
        axes.iter().zip(scales.each("scales", axes.len())?).map(resized).collect()
    }

    fn by_sizes(&self, sizes: &PerAxis<usize>) -> Result<Vec<(usize, Resized)>, OpError> {
        let axes = self.chosen_axes(sizes.written().len())?;
        let mut resized = Vec::new();
        for (&axis, to) in axes.iter().zip(sizes.each("sizes", axes.len())?) {
            let from = self.x.shape[axis];
            if from == 0 && to > 0 {
                let cause = format!("axis {axis} of {:?} has no elements to repeat", self.x.shape);
                return Err(OpError::new("sizes", cause, "make its new size 0"));
            }
            let [more, fewer] = [to, from.max(1)].map(|size| size.min(i64::MAX as usize) as i64);
            resized.push((axis, Resized { from, to, scale: Ratio { more, fewer } }));
        }
        let scales = resized.iter().map(|(_, axis)| axis.scale);
        let by_value = |a: &Ratio, b: &Ratio| a.value().total_cmp(&b.value());
        let common = match self.keep_aspect_ratio_policy {
            AspectPolicy::Stretch => None,
            AspectPolicy::NotLarger => scales.min_by(by_value),
            AspectPolicy::NotSmaller => scales.max_by(by_value),
        };
        if let Some(scale) = common {
            for (_, axis) in &mut resized {
                let to = (axis.from as f64 * scale.more as f64 / scale.fewer as f64).round();
                *axis = Resized { from: axis.from, to: to as usize, scale };
            }
        }
        Ok(resized)
    }

    /// For each axis, how it is resized if it is.
    fn resized(&self) -> Result<Vec<Option<Resized>>, OpError> {
        let (key, chosen) = match (&self.scales, &self.sizes) {
            (Some(scales), None) => ("scales", self.by_scales(scales)?),
            (None, Some(sizes)) => ("sizes", self.by_sizes(sizes)?),
            _ => {
                let remedy = "give either scales or sizes";
                return Err(OpError::new("scales", "the new shape is not decided", remedy));
            }
        };
        let mut all = vec![None; self.x.rank()];
        for (axis, resized) in chosen.into_iter().filter(|(_, one)| one.scale.value() != 1.0) {
            if !resized.is_tractable() {
                let cause =
                    format!("{} elements are too many to resize to {}", resized.from, resized.to);
                return Err(OpError::new(key, cause, "use smaller sizes, or a simpler scale"));
            }
            all[axis] = Some(resized);
        }
        Ok(all)
    }

    fn lowered(&self, out: &[Operand]) -> Remap {
        let mut remap = Remap::identity(&self.x, &out[0]);
        for (map, axis) in remap.axes.iter_mut().zip(self.resized().expect("the keys were checked"))
        {
            if let Some(axis) = axis {
                *map = axis.map(self.coordinate_transformation_mode, self.nearest_mode);
            }
        }
        remap
    }
}

impl Op for Upsample {
    fn ports(&mut self) -> Vec<Port<'_>> {
        vec![Port::new("x", Role::Image, &mut self.x)]
    }

    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        let axes = self.resized()?.into_iter().zip(&self.x.shape);
        let shape: Vec<usize> =
            axes.map(|(axis, &size)| axis.map_or(size, |axis| axis.to)).collect();
        Ok(vec![TensorDesc::with_layout(self.x.dtype, &shape, self.x.layout())])
    }

    fn flops(&self) -> u64 {
        0
    }

    fn hard_data(&self) -> Vec<HardSet> {
        vec![hard::wide(self.x.operand())]
    }

    fn reference(&self, data: &Data, out: &[Operand], sink: &dyn Sink) {
        let axes = self.resized().expect("the keys were checked");
        let coordinates = self.coordinate_transformation_mode;
        let rounding = self.nearest_mode;
        remap::reference(data.of(&self.x), (0, &out[0].desc), sink, 0.0, |axis, index| {
            Some(axes[axis].map_or(index, |axis| axis.nearest(index, coordinates, rounding)))
        });
    }

    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
        self.lowered(out).kernels(limits)
    }

    fn routine(&self, out: &[Operand], threads: &Threads) -> Option<host::Result<Routine>> {
        Some(Ok(self.lowered(out).routine(threads)))
    }
}
