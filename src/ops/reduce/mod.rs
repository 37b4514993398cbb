//! out = the least, the largest, the sum or the mean of x along some axes; or the largest |x|.

mod argmax;
mod kernel;
mod reference;

pub use argmax::Argmax;

pub use kernel::kernels;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Data, Input, Op, OpError, Port, Role, Sink, checks, defaults};
use crate::kernel::{Kernels, Limits};
use crate::primitive::{self, Operand, Primitive, ReduceFunction};
use crate::tensor::{DType, TensorDesc};

/// What the three ops of this module ask for.
struct Reduction<'a> {
    function: ReduceFunction,
    x: &'a Input,
    /// In ascending order.
    axes: Vec<usize>,
    keepdims: bool,
}

impl<'a> Reduction<'a> {
    fn new(
        function: ReduceFunction,
        x: &'a Input,
        axes: Option<&[i64]>,
        keepdims: bool,
    ) -> Result<Self, OpError> {
        let mut axes = checks::axes("axes", axes, x)?;
        axes.sort_unstable();
        Ok(Self { function, x, axes, keepdims })
    }

    fn kept_sizes(&self) -> impl Iterator<Item = Option<usize>> {
        let sizes = self.x.shape.iter().enumerate();
        sizes.map(|(axis, &size)| (!self.axes.contains(&axis)).then_some(size))
    }

    fn with_ones(&self, dtype: DType) -> TensorDesc {
        let shape: Vec<usize> = self.kept_sizes().map(|size| size.unwrap_or(1)).collect();
        match self.keepdims {
            true => TensorDesc::with_layout(dtype, &shape, self.x.layout()),
            false => TensorDesc::packed(dtype, &shape),
        }
    }

    fn output(&self, dtype: DType) -> TensorDesc {
        match self.keepdims {
            true => self.with_ones(dtype),
            false => TensorDesc::packed(dtype, &self.kept_sizes().flatten().collect::<Vec<_>>()),
        }
    }

    /// An output of the values themselves, in a type of the same kind.
    fn values(&self, out_dtype: Option<DType>) -> Result<Vec<TensorDesc>, OpError> {
        let from = self.x.dtype;
        let to = out_dtype.unwrap_or(self.x.dtype);
        if from.is_float() != to.is_float() || (to == DType::Bool && from != to) {
            let remedy = "choose a type of the same kind, and cast the result";
            return Err(OpError::new("out_dtype", format!("{from} cannot give {to}"), remedy));
        }
        Ok(vec![self.output(to)])
    }

    fn sizes(&self) -> Vec<(&'static str, usize)> {
        let cols = self.x.permuted(&self.axes).elements();
        vec![("rows", self.with_ones(self.x.dtype).elements()), ("cols", cols)]
    }

    fn hard_data(&self) -> Vec<HardSet> {
        let x = self.x.operand();
        let mut sets = match self.function {
            ReduceFunction::Sum | ReduceFunction::Mean if x.desc.dtype.is_float() => {
                vec![hard::far(x, true, "is the sum kept in a narrow type?")]
            }
            ReduceFunction::Sum | ReduceFunction::Mean => vec![hard::wide(x)],
            function => hard::for_choosing(x, function != ReduceFunction::Min),
        };
        let mut outliers = hard::outliers(x, self.axes.iter().copied());
        if self.function == ReduceFunction::Min {
            outliers.inputs[0].1 = Pattern::Scaled(Box::new(outliers.inputs[0].1.clone()), -1.0);
        }
        sets.push(outliers);
        if matches!(self.function, ReduceFunction::Min | ReduceFunction::Max | ReduceFunction::Amax)
        {
            sets.extend(hard::nans(x, self.x.permuted(&self.axes).elements()));
        }
        sets
    }

    fn lowered(self, out: &[Operand]) -> primitive::Reduce {
        let out = out[0].viewed_as(self.with_ones(out[0].desc.dtype));
        primitive::Reduce {
            function: self.function,
            x: self.x.operand().clone(),
            out,
            axes: self.axes,
        }
    }
}

/// The methods of [`Op`] that follow from an op's `x` and its `reduction`.
macro_rules! through_reduction {
    () => {
        fn ports(&mut self) -> Vec<Port<'_>> {
            vec![Port::new("x", Role::Elementwise, &mut self.x)]
        }

        fn flops(&self) -> u64 {
            self.x.elements() as u64
        }

        fn sizes(&self) -> Vec<(&'static str, usize)> {
            self.reduction().expect("the axes were checked").sizes()
        }

        fn hard_data(&self) -> Vec<crate::ops::HardSet> {
            self.reduction().expect("the axes were checked").hard_data()
        }

        fn reference(&self, data: &Data, out: &[Operand], sink: &dyn Sink) {
            let problem = self.reduction().expect("the axes were checked").lowered(out);
            reference::reference(&problem, data, sink);
        }

        fn whole_reference(&self, data: &Data, out: &Operand) -> Option<Vec<i64>> {
            reference::wholes(&self.reduction().ok()?.lowered(std::slice::from_ref(out)), data)
        }

        fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
            kernel::kernels(&self.reduction().expect("the axes were checked").lowered(out), limits)
        }

        fn primitive(&self, out: &[Operand]) -> Option<Primitive> {
            Some(Primitive::Reduce(self.reduction().ok()?.lowered(out)))
        }
    };
}
use crate::ops::{HardSet, Pattern, hard};
use through_reduction;

/// One value for all the elements along some axes. NaN is passed on, and integers wrap.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Reduce {
    /// Of any type; bool has only `min` and `max`.
    x: Input,
    /// The function.
    kind: ReduceKind,
    /// The axes to reduce, all by default. Negative axes count from the end.
    axes: Option<Vec<i64>>,
    /// Whether the reduced axes stay, with size 1.
    #[serde(default = "defaults::yes")]
    keepdims: bool,
    /// The output's type, that of `x` by default.
    out_dtype: Option<DType>,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum ReduceKind {
    /// The least; of no elements, the highest value of the type
    Min,
    /// The largest; of no elements, the lowest value of the type
    Max,
    /// The sum
    Sum,
    /// The sum over the count; integers round toward zero
    Mean,
}

impl Reduce {
    fn reduction(&self) -> Result<Reduction<'_>, OpError> {
        let function = match self.kind {
            ReduceKind::Min => ReduceFunction::Min,
            ReduceKind::Max => ReduceFunction::Max,
            ReduceKind::Sum => ReduceFunction::Sum,
            ReduceKind::Mean => ReduceFunction::Mean,
        };
        Reduction::new(function, &self.x, self.axes.as_deref(), self.keepdims)
    }
}

impl Op for Reduce {
    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        let adds = matches!(self.kind, ReduceKind::Sum | ReduceKind::Mean);
        if adds && self.out_dtype.unwrap_or(self.x.dtype) == DType::Bool {
            let remedy = "count with out_dtype: i32, or use min for `all` and max for `any`";
            return Err(OpError::new("x", "there is no arithmetic on bool", remedy));
        }
        self.reduction()?.values(self.out_dtype)
    }

    through_reduction!();
}

/// The largest absolute value, or NaN if there is one.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Amax {
    /// Of a floating type.
    x: Input,
    /// The axes to reduce, all by default. Negative axes count from the end.
    axes: Option<Vec<i64>>,
    /// Whether the reduced axes stay, with size 1.
    #[serde(default)]
    keepdims: bool,
    /// The output's type, that of `x` by default.
    out_dtype: Option<DType>,
}

impl Amax {
    fn reduction(&self) -> Result<Reduction<'_>, OpError> {
        Reduction::new(ReduceFunction::Amax, &self.x, self.axes.as_deref(), self.keepdims)
    }
}

impl Op for Amax {
    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        checks::floating("x", &self.x)?;
        self.reduction()?.values(self.out_dtype)
    }

    through_reduction!();
}
