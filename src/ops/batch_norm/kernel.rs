//! The portable kernels of batch normalisation: sums over each channel, then a pass over the elements.

use crate::kernel::{Kernels, Limits};
use crate::ops::channel_sums::{ChannelSums, Terms};
use crate::ops::elementwise;
use crate::ops::portable::{ACTIVATIONS, Builder, source};
use crate::primitive::{BatchNorm, BatchNormBackward, BatchNormMode, Operand, Training};
use crate::tensor::TensorDesc;

/// A step's kernels and scratch, as they are added.
struct Steps<'a> {
    all: Kernels,
    sums: ChannelSums<'a>,
    /// Of one value for each channel.
    parameter: TensorDesc,
    limits: &'a Limits,
}

impl<'a> Steps<'a> {
    fn new(x: &'a Operand, mode: BatchNormMode, first_scratch: usize, limits: &'a Limits) -> Self {
        let kept = mode.parameter_axes(x.desc.rank());
        let parameter = TensorDesc::packed(x.desc.dtype.working(), &x.desc.shape[kept.clone()]);
        let sums = ChannelSums::new(x, kept, first_scratch, limits);
        let all =
            Kernels { kernels: Vec::new(), scratch: vec![sums.partials.desc.storage_bytes()] };
        Self { all, sums, parameter, limits }
    }

    /// A place for one value of each channel: the output, if the step names it, or else scratch.
    fn place(&mut self, output: Option<&Operand>) -> Operand {
        output.cloned().unwrap_or_else(|| {
            let buffer = self.sums.partials.buffer + self.all.scratch.len();
            self.all.scratch.push(self.parameter.storage_bytes());
            Operand { buffer, desc: self.parameter.clone() }
        })
    }

    /// Computes the batch's mean and inverse deviation, and updates the running statistics.
    fn statistics(
        &mut self,
        eps: f64,
        training: Option<&Training>,
        running: Option<&[Operand; 2]>,
    ) -> [Operand; 2] {
        let output =
            |pick: fn(&Training) -> &Option<Operand>| training.and_then(|all| pick(all).as_ref());
        let mean = self.place(output(|all| &all.mean));
        let inverse = self.place(output(|all| &all.inverse_deviation));
        let arguments = |builder: Builder| {
            builder
                .tensor("MEAN", &mean)
                .tensor("INVERSE", &inverse)
                .parameter("OLD_MEAN", running.map(|running| &running[0]))
                .parameter("OLD_VARIANCE", running.map(|running| &running[1]))
                .optional("NEW_MEAN", output(|all| &all.running_mean))
                .optional("NEW_VARIANCE", output(|all| &all.running_variance))
                .number(eps)
                .number(training.map_or(0.0, |training| training.momentum))
        };
        let finish =
            self.sums.finish(("finish_moments", source!("moments.c")), arguments, self.limits);
        self.all.kernels.extend([self.sums.begin(Terms::Moments, self.limits), finish]);
        [mean, inverse]
    }
}

pub fn forward(norm: &BatchNorm, first_scratch: usize, limits: &Limits) -> Kernels {
    let (mut all, statistics) = match (&norm.training, &norm.running) {
        (None, Some(running)) => (Kernels::default(), running.clone()),
        (training, running) => {
            let mut steps = Steps::new(&norm.x, norm.mode, first_scratch, limits);
            let statistics = steps.statistics(norm.eps, training.as_ref(), running.as_ref());
            (steps.all, statistics)
        }
    };
    let parameters = statistics.iter().chain(&norm.scale).chain(&norm.bias);
    let parameters: Vec<Operand> = parameters.map(|each| each.along_channels_of(&norm.x)).collect();
    let builder = elementwise::builder(&[ACTIVATIONS, source!("forward.c")], norm.x.desc.dtype)
        .activation(norm.activation.kind)
        .flag("TRAINING", norm.training.is_some())
        .flag("HAS_SCALE", norm.scale.is_some())
        .flag("HAS_BIAS", norm.bias.is_some());
    let inputs: Vec<&Operand> = [&norm.x].into_iter().chain(&parameters).collect();
    let numbers = [norm.eps, norm.activation.alpha];
    all.kernels.push(elementwise::kernel(builder, &inputs, &norm.out, &numbers, limits));
    all
}

pub fn backward(norm: &BatchNormBackward, first_scratch: usize, limits: &Limits) -> Kernels {
    let BatchNormBackward { x, dy, .. } = norm;
    let mut steps = Steps::new(x, norm.mode, first_scratch, limits);
    let [mean, inverse] =
        norm.saved.clone().unwrap_or_else(|| steps.statistics(norm.eps, None, None));
    let [gain, slope, offset] = [None; 3].map(|output| steps.place(output));
    let arguments = |builder: Builder| {
        builder
            .parameter("INVERSE", Some(&inverse))
            .parameter("SCALE", norm.scale.as_ref())
            .optional("DSCALE", norm.dscale.as_ref())
            .optional("DBIAS", norm.dbias.as_ref())
            .tensor("GAIN", &gain)
            .tensor("SLOPE", &slope)
            .tensor("OFFSET", &offset)
    };
    let parameters = [&mean, &gain, &slope, &offset].map(|each| each.along_channels_of(x));
    let inputs: Vec<&Operand> = [x, dy].into_iter().chain(&parameters).collect();
    let builder = elementwise::builder(&[source!("backward.c")], x.desc.dtype);
    steps.all.kernels.extend([
        steps.sums.begin(Terms::Gradients { dy, mean: &mean }, limits),
        steps.sums.finish(("finish_gradients", source!("gradients.c")), arguments, limits),
        elementwise::kernel(builder, &inputs, &norm.dx, &[], limits),
    ]);
    steps.all
}
