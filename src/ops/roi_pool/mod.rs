//! out[r, c, i, j] = the maximum of channel c over cell (i, j) of a grid laid over region r.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::portable::{Builder, NUMBERING, source};
use super::window;
use super::window::kernel::WINDOW;
use super::window::reference::{Image, each_element};
use super::{Data, Expected, Input, Op, OpError, PerAxis, Port, Role, Sink, checks, defaults};
use crate::kernel::{Kernels, Limits};
use crate::ops::{HardSet, hard};
use crate::primitive::{self, Operand, Primitive};
use crate::tensor::{DType, Fill, TensorDesc};

/// The maximum of each cell of a grid that is laid over each region of interest: ONNX's MaxRoiPool.
///
/// The output is `[R, C, rows, columns]`. A cell outside the image gives 0.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RoiPool {
    /// The images, `[N, C, H, W]`, of a floating type.
    x: Input,
    /// The regions, `[R, 5]`: an image's number, taken modulo N, then the left, top, right and bottom
    /// edges, all included. f32 by default.
    rois: Input,
    /// The rows and columns of the grid: one number, or two.
    pooled_shape: PerAxis<usize>,
    /// Turns the regions' edges into places of `x`. They are multiplied in f32, then rounded.
    #[serde(default = "defaults::one")]
    spatial_scale: f64,
}

impl RoiPool {
    /// The places along one axis that cell `index` of `cells` covers.
    fn cell(
        &self,
        edges: [f64; 2],
        [index, cells]: [usize; 2],
        size: usize,
    ) -> std::ops::Range<usize> {
        let [first, last] =
            edges.map(|edge| whole((edge as f32 * self.spatial_scale as f32).round()));
        let length = (last - first + 1.0).max(1.0);
        let index = index as f64;
        let cells = cells as f64;
        let inside = |place: f64| (first + place).clamp(0.0, size as f64) as usize;
        inside((index * length / cells).floor())..inside(((index + 1.0) * length / cells).ceil())
    }
}

fn whole(value: f32) -> f64 {
    let farthest = primitive::RoiPool::FARTHEST;
    if value.is_nan() { -farthest } else { value.trunc().clamp(-farthest, farthest) }.into()
}

impl Op for RoiPool {
    fn ports(&mut self) -> Vec<Port<'_>> {
        let rois = Port::new("rois", Role::Fixed(DType::F32), &mut self.rois);
        vec![Port::new("x", Role::Image, &mut self.x), rois]
    }

    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        let x = &self.x;
        let rois = &self.rois;
        checks::floating("x", x)?;
        if x.rank() != 4 {
            let cause = format!("x is {:?}, not a batch of flat images", x.shape);
            return Err(OpError::new("x", cause, "write [N, C, H, W], whatever the layout"));
        }
        let [regions, 5] = rois.shape[..] else {
            let remedy = "write [R, 5]: an image's number and four edges for each region";
            return Err(OpError::new("rois", format!("rois is {:?}", rois.shape), remedy));
        };
        if regions > 0 && x.shape[0] == 0 {
            let cause = format!("x is {:?}, so the regions have no image", x.shape);
            return Err(OpError::new("x", cause, "give at least one"));
        }
        if !(1e-6..=1e6).contains(&self.spatial_scale) {
            let cause = format!("spatial_scale is {}", self.spatial_scale);
            return Err(OpError::new("spatial_scale", cause, "give a number from 1e-6 to 1e6"));
        }
        let grid = window::sizes("pooled_shape", &self.pooled_shape, 2, 1)?;
        let shape = [regions, x.shape[1], grid[0], grid[1]];
        Ok(vec![TensorDesc::with_layout(x.dtype, &shape, x.layout())])
    }

    /// One for each output: the comparisons depend on the data.
    fn flops(&self) -> u64 {
        self.outputs().map_or(0, |out| out[0].elements() as u64)
    }

    fn fill(&self, port: &str) -> Option<Fill> {
        let side = self.x.shape.iter().skip(2).max().copied().unwrap_or(0);
        let last = (side.saturating_sub(1) as f64 / self.spatial_scale) as i64;
        (port == "rois").then_some(Fill::Integers([0, last]))
    }

    fn sizes(&self) -> Vec<(&'static str, usize)> {
        let out = self.outputs().expect("the shapes were checked").remove(0).shape;
        let names = ["batch", "channels", "in_h", "in_w", "regions", "out_h", "out_w"];
        names.into_iter().zip([&self.x.shape[..], &[out[0], out[2], out[3]]].concat()).collect()
    }

    fn hard_data(&self) -> Vec<HardSet> {
        hard::for_choosing(self.x.operand(), true)
    }

    fn reference(&self, data: &Data, out: &[Operand], sink: &dyn Sink) {
        let x = Image::new(data, self.x.operand());
        let rois = data.of(&self.rois).values();
        let grid = &out[0].desc.shape[2..];
        let [images, _, _, height, width] = x.shape;
        each_element(&out[0], sink, |[region, channel, _, i, j]| {
            let roi = &rois[5 * region..];
            let image = whole(roi[0] as f32).rem_euclid(images as f64) as usize;
            let rows = self.cell([roi[2], roi[4]], [i, grid[0]], height);
            let columns = self.cell([roi[1], roi[3]], [j, grid[1]], width);
            let places = rows.flat_map(|row| columns.clone().map(move |column| (row, column)));
            let values = places.map(|(row, column)| x.at([image, channel, 0, row, column]));
            let largest = values.reduce(|a, b| if a > b || a.is_nan() { a } else { b });
            Expected::exact(largest.unwrap_or(0.0))
        });
    }

    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
        let x = self.x.operand();
        let out = &out[0];
        Builder::new("roi_pool", &[NUMBERING, WINDOW, source!("roi_pool.c")], x.desc.dtype)
            .indices_for([&x.desc, &out.desc])
            .define("FARTHEST", format_args!("{:.1}f", primitive::RoiPool::FARTHEST))
            .elements_of(&out.desc)
            .fields(
                [0, 2, 3]
                    .map(|axis| x.desc.shape[axis])
                    .into_iter()
                    .chain(out.desc.shape[2..].to_vec()),
            )
            .image("X", x)
            .tensor("ROIS", self.rois.operand())
            .steps(&self.rois.strides)
            .image("OUT", out)
            .number(self.spatial_scale)
            .one_thread_each(out.desc.elements(), limits)
            .into()
    }

    fn primitive(&self, out: &[Operand]) -> Option<Primitive> {
        Some(Primitive::RoiPool(primitive::RoiPool {
            x: self.x.operand().clone(),
            rois: self.rois.operand().clone(),
            out: out[0].clone(),
            spatial_scale: self.spatial_scale as f32,
        }))
    }
}
