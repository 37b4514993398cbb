//! y[n, k, o] = Σ x[n, c, o·stride + t·dilation − padding] · w[k, c, t] over the channels c of k's
//! group and the taps t; its gradients; and its transpose, which is the data gradient by another name.

mod addresses;
mod backward;
mod bias;
mod depthwise;
mod forward;
mod kernel;
mod matrices;
mod reference;
mod shapes;
#[cfg(test)]
mod tests;
mod transpose;

pub use backward::{ConvBackwardData, ConvBackwardFilter};
pub use bias::ConvBackwardBias;
pub use forward::Conv;
pub use transpose::ConvTranspose;

use super::window;
use crate::primitive::{self, Compute, ConvPass};
use crate::tensor::{DType, Fill};

/// Declares an op's struct with the keys that every pass has after its own.
macro_rules! with_conv_keys {
    ($(#[$meta:meta])* pub struct $name:ident { $($fields:tt)* }) => {
        crate::ops::window::with_window_keys! {
            $(#[$meta])*
            pub struct $name {
                $($fields)*
                /// Splits the channels and the filters into this many independent parts. As many
                /// as there are channels make a depthwise convolution.
                #[serde(default = "crate::ops::defaults::whole_one")]
                groups: usize,
                /// The least precision of the products and sums. By default, and where the choice
                /// has no meaning for the inputs: f64 for f64, i32 for integers and true f32 for
                /// all others.
                compute: Option<crate::primitive::Compute>,
                /// The output's type. By default that of the first input, or of the second if only
                /// the first has 8 bits. Two 8-bit inputs give f32, or i32 for integers.
                out_dtype: Option<crate::tensor::DType>,
            }
        }
    };
}
use with_conv_keys;

/// The methods of `Op` that follow from `self.problem()`.
macro_rules! methods_of_the_problem {
    () => {
        fn outputs(&self) -> Result<Vec<crate::tensor::TensorDesc>, OpError> {
            Ok(vec![self.problem()?.out().desc.clone()])
        }

        fn flops(&self) -> u64 {
            self.problem().map_or(0, |problem| super::flops(&problem))
        }

        fn fill(&self, port: &str) -> Option<crate::tensor::Fill> {
            (port == "w").then(|| self.problem().ok().as_ref().map(super::weights)).flatten()
        }

        fn sizes(&self) -> Vec<(&'static str, usize)> {
            super::named_sizes(&self.problem().expect("the shapes were checked"))
        }

        fn hard_data(&self) -> Vec<crate::ops::HardSet> {
            super::hard_data(&self.problem().expect("the shapes were checked"))
        }

        fn reference(&self, data: &crate::ops::Data, out: &[Operand], sink: &dyn crate::ops::Sink) {
            self.reference_on(&crate::ops::HostOnly, data, out, sink);
        }

        fn reference_on(
            &self,
            calculator: &dyn crate::ops::Calculator,
            data: &crate::ops::Data,
            _: &[Operand],
            sink: &dyn crate::ops::Sink,
        ) {
            let problem = self.problem().expect("the shapes were checked");
            super::reference::reference(&problem, calculator, data, sink);
        }

        fn kernels(&self, _: &[Operand], limits: &crate::kernel::Limits) -> crate::kernel::Kernels {
            super::kernel::kernels(&self.problem().expect("the shapes were checked"), limits)
        }

        fn primitive(&self, _: &[Operand]) -> Option<primitive::Primitive> {
            self.problem().ok().map(Box::new).map(primitive::Primitive::Conv)
        }
    };
}
use crate::ops::hard::{self, HardSet, Pattern, Rows};
use crate::tensor::Hard;
use methods_of_the_problem;

/// Every pass counts as the forward one, taps on the padding included.
fn flops(problem: &primitive::Conv) -> u64 {
    let sizes = problem.y.desc.shape.iter().chain(&problem.w.desc.shape[1..]);
    sizes.fold(2, |flops, &size| flops.saturating_mul(size as u64))
}

fn weights(problem: &primitive::Conv) -> Fill {
    let w = &problem.w.desc;
    let terms = match problem.pass {
        ConvPass::BackwardData => {
            let taps = problem.window.iter().map(|axis| axis.size.div_ceil(axis.stride));
            w.shape[0] / problem.groups * taps.product::<usize>()
        }
        _ => w.shape[1..].iter().product(),
    };
    Fill::weights(w.dtype, terms)
}

/// A transform smears an outlier over its neighbours, so a whole channel or image is made heavy.
fn hard_data(problem: &primitive::Conv) -> Vec<HardSet> {
    let factors = problem.factors();
    let summed_axis = usize::from(problem.pass != ConvPass::BackwardFilter);
    let rows = Rows::along(&factors[0].desc, [summed_axis]);
    let reach = 4.0 * (rows.length as f64).sqrt();
    let heavy = Pattern::Tail { rows, count: 1, tail: Fill::Uniform([-reach, reach]) };
    let heavy = HardSet::new(Hard::Outlier, factors[0], heavy, "are a sum's last terms left out?");
    hard::for_product(factors, heavy, problem.activation.kind)
}

fn named_sizes(problem: &primitive::Conv) -> Vec<(&'static str, usize)> {
    let mut sizes = window::named_sizes(&problem.x.desc, &problem.y.desc, &problem.window);
    sizes.push(("filters", problem.w.desc.shape[0]));
    sizes
}

/// The type that the epilogue works in. Whole sums stay exact if all that they meet is whole.
fn epilogue_dtype(problem: &primitive::Conv) -> DType {
    let mut operands = problem.bias.iter().chain(&problem.residual).chain([problem.out()]);
    let whole = operands.all(|operand| !operand.desc.dtype.is_float());
    match problem.compute {
        Compute::F64 => DType::F64,
        Compute::I32 if whole && problem.activation.kind.suits_integers() => DType::I64,
        _ => DType::F32,
    }
}
