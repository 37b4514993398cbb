//! The kernels of a problem that runs as simpler ones in sequence.

use super::kernel;
use crate::kernel::{Arg, Kernels, Limits};
use crate::ops::{activation, activation_backward, arithmetic, reduce};
use crate::primitive::{Chain, MapFunction, Stage};

pub fn kernels(chain: &Chain, limits: &Limits) -> Kernels {
    let mut all = Kernels { kernels: Vec::new(), scratch: chain.scratch.clone() };
    for (stage, written) in chain.stages() {
        let Kernels { mut kernels, scratch } = of_stage(&stage, limits);
        let first_free = chain.first_scratch + all.scratch.len();
        let args = kernels.iter_mut().flat_map(|kernel| &mut kernel.args);
        for buffer in args.filter_map(Arg::buffer_mut) {
            match (*buffer).checked_sub(chain.buffers()) {
                Some(0) => *buffer = written,
                // The stage numbers its own scratch from its output on.
                Some(past) => *buffer = first_free + past - 1,
                None => {}
            }
        }
        all.kernels.extend(kernels);
        all.scratch.extend(scratch);
    }
    all
}

fn of_stage(stage: &Stage, limits: &Limits) -> Kernels {
    match stage {
        Stage::Gemm(product) => kernel::kernels(product, limits),
        Stage::Reduce(problem) => reduce::kernels(problem, limits),
        Stage::Map(map) => match map.function {
            MapFunction::Activation(function) => activation::kernel(function, map, limits),
            MapFunction::ActivationGradient { activation, from_output } => {
                activation_backward::kernel(activation, from_output, map, limits)
            }
            _ => arithmetic::kernel(map, limits),
        }
        .into(),
    }
}
