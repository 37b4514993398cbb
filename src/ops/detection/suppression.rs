//! The problem that nms and detection_output share, and the kernels that solve it.

use crate::kernel::{Arg, Kernel, Limits};
use crate::ops::portable::{Builder, File, source};
use crate::ops::topk::{RANKING, block_for_each_row};
use crate::primitive::Operand;
use crate::tensor::DType;

/// The bytes of a kernel's `Ranked`.
const RANKED_BYTES: usize = 16;

/// A group is one class of one image. Its boxes are visited from the best score down, and each is kept
/// unless it overlaps one that was kept before.
pub struct Suppression {
    /// Images, classes, boxes.
    pub scores: Operand,
    /// 1 where the classes share their boxes.
    pub box_classes: usize,
    pub background: Option<usize>,
    /// Only scores above this count.
    pub floor: Option<f64>,
    /// The largest intersection over union that is no overlap.
    pub iou_threshold: f64,
    /// After each kept box, a threshold above a half is multiplied by this.
    pub eta: f64,
    /// Of a group; neither is more than it has.
    pub most_visited: usize,
    pub most_kept: usize,
}

/// The buffers after the outputs.
#[derive(Clone, Copy)]
pub enum Scratch {
    Boxes,
    Kept,
    Counts,
    LimitedCounts,
}

impl Scratch {
    pub fn arg(self, out: &[Operand]) -> Arg {
        Arg::Buffer(out[0].buffer + out.len() + self as usize)
    }
}

impl Suppression {
    pub fn shape(&self) -> [usize; 3] {
        std::array::from_fn(|axis| self.scores.desc.shape[axis])
    }

    pub fn working(&self) -> DType {
        self.scores.desc.dtype.working()
    }

    pub fn groups(&self) -> usize {
        self.shape()[0] * self.shape()[1]
    }

    pub fn box_count(&self) -> usize {
        self.shape()[0] * self.box_classes * self.shape()[2]
    }

    /// In the order of [`Scratch`].
    pub fn scratch(&self) -> Vec<usize> {
        let boxes = self.box_count() * 4 * self.working().size();
        let counts = self.groups() * 8;
        vec![boxes, self.groups() * self.most_kept * RANKED_BYTES, counts, counts]
    }

    /// Starts a kernel that sees suppression.c, and whose first argument is the `Groups`.
    pub fn builder(&self, entry: &'static str, own: &[File]) -> Builder {
        let files = [&[RANKING, source!("suppression.c")], own].concat();
        let [images, classes, boxes] = self.shape();
        Builder::new(entry, &files, self.working())
            .element("SCORES", self.scores.desc.dtype)
            .fields([images, classes, self.box_classes, boxes, self.most_kept])
    }

    /// Reads `Boxes`, and fills `Kept` and `Counts`.
    pub fn kernel(&self, out: &[Operand], limits: &Limits) -> Kernel {
        let [_, classes, boxes] = self.shape();
        let strides = &self.scores.desc.strides;
        let background = self.background.unwrap_or(classes);
        let builder = self
            .builder("suppress", &[])
            .arg(Arg::Buffer(self.scores.buffer))
            .fields([strides[0], strides[1], strides[2], background, self.most_visited])
            .number(self.floor.unwrap_or(f64::NEG_INFINITY))
            .number(self.iou_threshold)
            .number(self.eta)
            .arg(Scratch::Boxes.arg(out))
            .arg(Scratch::Kept.arg(out))
            .arg(Scratch::Counts.arg(out));
        block_for_each_row(builder, self.groups(), boxes, limits)
    }
}
