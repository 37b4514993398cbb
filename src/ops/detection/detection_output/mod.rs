//! out = the priors, moved by `loc`, that suppression keeps: the last layer of SSD.

mod kernel;
mod reference;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::suppression::Suppression;
use crate::kernel::{Kernels, Limits};
use crate::ops::{Data, Input, Op, OpError, Port, Role, Sink, checks, defaults};
use crate::ops::{HardSet, hard};
use crate::primitive::Operand;
use crate::tensor::{DType, Fill, TensorDesc};

/// SSD's detections, as in Caffe: decodes boxes, and suppresses overlapping ones in each class.
///
/// The output is 1, 1, rows, 7, in f32 (f64 for f64). A row is an image, a class, a score, and a box's
/// left, top, right and bottom. Rows are ordered by image, class and falling score; among equal scores
/// the lower class and then the earlier prior wins. After them come rows of -1, up to the most that
/// there could be. An optional second output counts the real rows.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DetectionOutput {
    /// For each image, four numbers for each prior, or for each class of each prior.
    loc: Input,
    /// For each image, a score for each class of each prior.
    conf: Input,
    /// 1, 2, 4·priors: their corners and their variances, as `prior_box` gives them.
    priors: Input,
    /// The classes, the background included.
    num_classes: usize,
    /// Whether all classes use the same boxes.
    #[serde(default = "defaults::yes")]
    share_location: bool,
    /// The class that is never detected, or -1 for none.
    #[serde(default)]
    background_label_id: i64,
    /// A box is dropped if its intersection over union with a kept one is above this.
    #[serde(default = "usual_threshold")]
    nms_threshold: f64,
    /// After each kept box, a threshold above 0.5 is multiplied by this.
    #[serde(default = "defaults::one")]
    eta: f64,
    /// How many of the best boxes of each class are considered; all by default.
    top_k: Option<usize>,
    /// How many of the best detections of each image remain; all by default.
    keep_top_k: Option<usize>,
    /// Only scores above this count.
    confidence_threshold: Option<f64>,
    /// What `loc` means.
    #[serde(default)]
    code_type: CodeType,
    /// Whether `loc` has been multiplied by the variances already.
    #[serde(default)]
    variance_encoded_in_target: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum CodeType {
    /// How far each side moves
    #[default]
    Corner,
    /// How far the centre moves, in the prior's sizes, and the logarithms of the sizes' growth
    CenterSize,
    /// How far each side moves, in the prior's sizes
    CornerSize,
}

fn usual_threshold() -> f64 {
    0.3
}

impl DetectionOutput {
    fn box_classes(&self) -> usize {
        if self.share_location { 1 } else { self.num_classes }
    }

    fn suppression(&self) -> Suppression {
        let images = self.conf.shape[0];
        let priors = self.priors.shape[2] / 4;
        let scores = TensorDesc::packed(self.conf.dtype, &[images, priors, self.num_classes]);
        let most_visited = self.top_k.unwrap_or(priors).min(priors);
        Suppression {
            scores: self.conf.operand().viewed_as(scores.permuted(&[0, 2, 1])),
            box_classes: self.box_classes(),
            background: usize::try_from(self.background_label_id).ok(),
            floor: self.confidence_threshold,
            iou_threshold: self.nms_threshold,
            eta: self.eta,
            most_visited,
            most_kept: self.keep_top_k.unwrap_or(priors).min(most_visited),
        }
    }

    fn rows_of_an_image(&self) -> usize {
        let problem = self.suppression();
        let has_background = problem.background.is_some_and(|class| class < self.num_classes);
        let most = (self.num_classes - usize::from(has_background)) * problem.most_kept;
        self.keep_top_k.unwrap_or(most).min(most)
    }

    fn check_shapes(&self) -> Result<(), OpError> {
        let needed = if self.variance_encoded_in_target { 1 } else { 2 };
        let priors = match self.priors.shape[..] {
            [(1..), planes, numbers] if planes >= needed && numbers.is_multiple_of(4) => {
                numbers / 4
            }
            _ => {
                let cause = format!("priors is {:?}", self.priors.shape);
                return Err(OpError::new("priors", cause, "make it [1, 2, 4 * priors]"));
            }
        };
        let images = self.loc.shape.first().copied().unwrap_or(1);
        // Without priors, no input's size limits the classes.
        if !TensorDesc::packed(DType::U8, &[images, self.num_classes]).is_addressable() {
            let cause = format!("{images} images of {} classes are too many", self.num_classes);
            return Err(OpError::new("num_classes", cause, "give fewer classes"));
        }
        let each = [self.box_classes().saturating_mul(4), self.num_classes];
        for ((key, input), each) in [("loc", &self.loc), ("conf", &self.conf)].into_iter().zip(each)
        {
            let length = priors.saturating_mul(each);
            if input.shape.first() != Some(&images)
                || input.shape[1..].iter().product::<usize>() != length
            {
                let cause = format!("{key} is {:?}, but there are {priors} priors", input.shape);
                return Err(OpError::new(key, cause, format!("make it [{images}, {length}]")));
            }
        }
        Ok(())
    }
}

impl Op for DetectionOutput {
    fn ports(&mut self) -> Vec<Port<'_>> {
        let inputs =
            [("loc", &mut self.loc), ("conf", &mut self.conf), ("priors", &mut self.priors)];
        inputs.map(|(key, input)| Port::new(key, Role::Data, input)).into()
    }

    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        for (key, input) in [("loc", &self.loc), ("conf", &self.conf), ("priors", &self.priors)] {
            checks::floating(key, input)?;
            if !input.is_packed() {
                let cause = format!("{key} is not packed: its strides are {:?}", input.strides);
                return Err(OpError::new(key, cause, "pass it through a reshape first"));
            }
        }
        super::same_type("conf", &self.conf, &self.loc)?;
        super::share("nms_threshold", self.nms_threshold)?;
        super::share("eta", self.eta)?;
        checks::finite("confidence_threshold", self.confidence_threshold.unwrap_or(0.0))?;
        if self.num_classes == 0 {
            return Err(OpError::new("num_classes", "there are no classes", "give at least 1"));
        }
        self.check_shapes()?;
        let shape = [1, 1, self.loc.shape[0] * self.rows_of_an_image(), 7];
        Ok(vec![
            TensorDesc::packed(self.loc.dtype.working(), &shape),
            TensorDesc::packed(DType::I64, &[]),
        ])
    }

    /// Four operations for each number of a box, and a comparison for each score.
    fn flops(&self) -> u64 {
        4 * self.loc.elements() as u64 + self.conf.elements() as u64
    }

    fn fill(&self, port: &str) -> Option<Fill> {
        (port != "loc").then_some(Fill::Uniform([0.0, 1.0]))
    }

    fn hard_data(&self) -> Vec<HardSet> {
        vec![hard::tied_scores(self.conf.operand())]
    }

    fn reference(&self, data: &Data, out: &[Operand], sink: &dyn Sink) {
        super::emit_padded(
            sink,
            reference::rows(self, data, sink),
            out[0].desc.elements(),
            out.len() > 1,
        );
    }

    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
        kernel::kernels(self, out, limits)
    }
}
