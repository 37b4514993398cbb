//! Sums over all of a channel's elements, for batch norm and the bias gradient. One kernel leaves
//! partial sums in scratch, and the op's own kernel finishes each channel.

use std::ops::Range;

use super::portable::{self, Builder, File, NUMBERING, REDUCTIONS, source};
use crate::kernel::{Kernel, Limits};
use crate::primitive::Operand;
use crate::tensor::TensorDesc;

/// The numbers that a slice leaves: channel_sums.h's `Partial`.
const PARTIAL: usize = 3;

/// What is added up.
pub enum Terms<'a> {
    /// x
    Plain,
    /// The count, the mean, and the squares of the distances from it.
    Moments,
    /// dy, and dy·(x − mean).
    Gradients { dy: &'a Operand, mean: &'a Operand },
}

pub struct ChannelSums<'a> {
    x: &'a Operand,
    /// The axes that tell the channels apart.
    kept: Range<usize>,
    slices: usize,
    /// Must be given a scratch buffer.
    pub partials: Operand,
}

impl<'a> ChannelSums<'a> {
    pub fn new(x: &'a Operand, kept: Range<usize>, buffer: usize, limits: &Limits) -> Self {
        let channels: usize = x.desc.shape[kept.clone()].iter().product();
        let members = x.desc.elements() / channels;
        let slices = (2048 * limits.processors / channels).min(members / 8).max(1);
        let slices = if slices > 32 { slices / 32 * 32 } else { slices };
        let desc = TensorDesc::packed(x.desc.dtype.working(), &[channels, slices, PARTIAL]);
        Self { x, kept, slices, partials: Operand { buffer, desc } }
    }

    /// The kernel that fills `partials`.
    pub fn begin(&self, terms: Terms, limits: &Limits) -> Kernel {
        let (name, dy, mean) = match terms {
            Terms::Plain => ("Plain", None, None),
            Terms::Moments => ("Moments", None, None),
            Terms::Gradients { dy, mean } => ("Gradients", Some(dy), Some(mean)),
        };
        let views = [&self.x.desc, &dy.unwrap_or(self.x).desc];
        let others: Vec<usize> = [0].into_iter().chain(self.kept.end..views[0].rank()).collect();
        let members = portable::in_memory_order(&views.map(|view| view.permuted(&others)));
        let spread_out = members[0].strides.last() != Some(&1) || members[0].elements() == 1;
        self.builder("sum_slices", &[source!("slices.c")], views)
            .define("TERMS", name)
            .define("MEMBER_DIGITS", members[0].rank())
            .flag("CHANNELS_INNERMOST", spread_out)
            .numbering(&members[0].shape)
            .tensor("X", self.x)
            .steps(&views[0].strides[self.kept.clone()])
            .steps(&members[0].strides)
            .optional("DY", dy)
            .steps(&views[1].strides[self.kept.clone()])
            .steps(&members[1].strides)
            .parameter("MEAN", mean)
            .one_thread_each(self.channels() * self.slices, limits)
    }

    /// The kernel `entry`, which takes finish.h's `FINISH_ARGUMENTS` and then its own `arguments`.
    pub fn finish(
        &self,
        (entry, file): (&'static str, File),
        arguments: impl FnOnce(Builder) -> Builder,
        limits: &Limits,
    ) -> Kernel {
        let lanes = if self.slices > 32 { portable::threads(limits) } else { 1 };
        let builder = self
            .builder(entry, &[REDUCTIONS, source!("finish.h"), file], [&self.x.desc; 2])
            .define("LANES", lanes)
            .number((self.x.desc.elements() / self.channels()).max(1) as f64);
        arguments(builder).one_thread_each(self.channels() * lanes, limits)
    }

    fn channels(&self) -> usize {
        self.partials.desc.shape[0]
    }

    fn builder(&self, entry: &'static str, files: &[File], views: [&TensorDesc; 2]) -> Builder {
        let files = [&[NUMBERING, source!("channel_sums.h")], files].concat();
        Builder::new(entry, &files, self.x.desc.dtype)
            .indices_for(views)
            .numbering(&self.x.desc.shape[self.kept.clone()])
            .size(self.slices)
            .tensor("PARTIALS", &self.partials)
    }
}

impl Builder {
    /// The arguments of channel_sums.h's `PARAMETER`: one value for each channel, if present.
    pub fn parameter(self, name: &str, operand: Option<&Operand>) -> Self {
        self.optional(name, operand).steps(operand.map_or(&[], |operand| &operand.desc.strides))
    }
}
