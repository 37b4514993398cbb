//! out = the boxes that greedy non-maximum suppression keeps in each class of each image.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::greedy::{self, Candidate, Rectangle};
use super::suppression::{Scratch, Suppression};
use crate::kernel::{Arg, Kernels, Limits};
use crate::ops::portable::source;
use crate::ops::{Data, Expected, Input, Op, OpError, Port, Role, Sink, checks};
use crate::ops::{HardSet, hard};
use crate::primitive::Operand;
use crate::tensor::{DType, Fill, TensorDesc};

/// Non-maximum suppression: the best boxes of each class that do not overlap a better one.
///
/// Each row of the output is an image, a class and a box's index, as i64. Rows are ordered by image,
/// class and falling score, and equal scores by index. After them come rows of -1, up to the most that
/// there could be. An optional second output counts the real rows.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Nms {
    /// Images, boxes, 4: two opposite corners as y, x, y, x.
    boxes: Input,
    /// Images, classes, boxes. A score of NaN or −∞ is never chosen.
    scores: Input,
    /// The most boxes that one class of one image keeps.
    max_output_boxes_per_class: usize,
    /// A box is dropped if its intersection over union with a kept one is above this.
    #[serde(default)]
    iou_threshold: f64,
    /// Only scores above this count.
    score_threshold: Option<f64>,
    /// Whether a box is its centre's x and y, its width and its height.
    #[serde(default)]
    center_point_box: bool,
}

impl Nms {
    fn suppression(&self) -> Suppression {
        Suppression {
            scores: self.scores.operand().clone(),
            box_classes: 1,
            background: None,
            floor: self.score_threshold,
            iou_threshold: self.iou_threshold,
            eta: 1.0,
            most_visited: self.boxes.shape[1],
            most_kept: self.max_output_boxes_per_class.min(self.boxes.shape[1]),
        }
    }

    fn rectangle(&self, written: &[f64]) -> Rectangle {
        let [a, b, c, d] = [written[0], written[1], written[2], written[3]];
        let sides = match self.center_point_box {
            true => [a - c / 2.0, b - d / 2.0, a + c / 2.0, b + d / 2.0],
            false => [b.min(d), a.min(c), b.max(d), a.max(c)],
        };
        let size = sides.into_iter().map(f64::abs).fold(0.0, f64::max);
        Rectangle { sides, error: 2.0 * self.boxes.dtype.working().roundoff() * size }
    }
}

impl Op for Nms {
    fn ports(&mut self) -> Vec<Port<'_>> {
        vec![
            Port::new("boxes", Role::Data, &mut self.boxes),
            Port::new("scores", Role::Data, &mut self.scores),
        ]
    }

    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        checks::floating("boxes", &self.boxes)?;
        super::same_type("scores", &self.scores, &self.boxes)?;
        super::share("iou_threshold", self.iou_threshold)?;
        checks::finite("score_threshold", self.score_threshold.unwrap_or(0.0))?;
        let [images, boxes, 4] = self.boxes.shape[..] else {
            let cause = format!("boxes is {:?}", self.boxes.shape);
            return Err(OpError::new("boxes", cause, "make it [images, boxes, 4]"));
        };
        if !matches!(self.scores.shape[..], [first, _, last] if [first, last] == [images, boxes]) {
            let cause =
                format!("scores is {:?}, boxes is {:?}", self.scores.shape, self.boxes.shape);
            return Err(OpError::new(
                "scores",
                cause,
                format!("make it [{images}, classes, {boxes}]"),
            ));
        }
        let problem = self.suppression();
        let rows = problem.groups() * problem.most_kept;
        Ok(vec![TensorDesc::packed(DType::I64, &[rows, 3]), TensorDesc::packed(DType::I64, &[])])
    }

    /// One comparison for each score. The rest depends on the data.
    fn flops(&self) -> u64 {
        self.scores.elements() as u64
    }

    fn fill(&self, _port: &str) -> Option<Fill> {
        Some(Fill::Uniform([0.0, 1.0]))
    }

    fn hard_data(&self) -> Vec<HardSet> {
        vec![hard::tied_scores(self.scores.operand())]
    }

    fn reference(&self, data: &Data, out: &[Operand], sink: &dyn Sink) {
        let boxes = data.of(&self.boxes).values();
        let count = self.boxes.shape[1];
        let row = |kept: &Candidate| [kept.image, kept.class, kept.index].map(|n| n as i64);
        let given: Option<HashSet<[i64; 3]>> = sink.result(0).map(|result| {
            result.values().as_chunks::<3>().0.iter().map(|row| row.map(|n| n as i64)).collect()
        });
        let kept = greedy::kept_boxes(
            &self.suppression(),
            data,
            |[image, _, index]| self.rectangle(&boxes[(image * count + index) * 4..]),
            |candidate| Some(given.as_ref()?.contains(&row(candidate))),
        );
        let rows = kept.iter().map(|kept| row(kept).map(|n| Expected::exact(n as f64))).collect();
        super::emit_padded(sink, rows, out[0].desc.elements(), out.len() > 1);
    }

    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
        let problem = self.suppression();
        let file = [source!("nms.c")];
        let strides = self.boxes.strides.iter().copied();
        let corners = problem
            .builder("find_corners", &file)
            .arg(self.boxes.arg())
            .fields(strides.chain([self.center_point_box.into()]))
            .arg(Scratch::Boxes.arg(out))
            .one_thread_each(problem.box_count(), limits);
        let rows = problem
            .builder("list_indices", &file)
            .arg(Scratch::Kept.arg(out))
            .arg(Scratch::Counts.arg(out))
            .arg(Arg::Buffer(out[0].buffer))
            .arg(Arg::Buffer(out.get(1).map_or(0, |count| count.buffer)))
            .size(out.len() - 1)
            .one_thread_each(out[0].desc.shape[0] + 1, limits);
        Kernels {
            kernels: vec![corners, problem.kernel(out, limits), rows],
            scratch: problem.scratch(),
        }
    }
}
