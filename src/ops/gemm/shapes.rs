//! The shape and type of a product, and what is said when its inputs do not fit.

use super::Gemm;
use crate::ops::{Input, OpError, checks};
use crate::primitive::Compute;
use crate::tensor::{DType, TensorDesc, broadcast_shapes};

impl Gemm {
    /// `a` as `[…, m, k]`.
    pub(super) fn left(&self) -> TensorDesc {
        transposed_if(self.trans_a, &self.a)
    }

    /// `b` as `[…, k, n]`.
    pub(super) fn right(&self) -> TensorDesc {
        transposed_if(self.trans_b, &self.b)
    }

    pub(super) fn mnk(&self) -> [usize; 3] {
        let [m, k] = matrix(&self.left());
        let [_, n] = matrix(&self.right());
        [m, n, k]
    }

    pub(super) fn batches(&self) -> usize {
        self.batch_shape().unwrap_or_default().into_iter().fold(1, usize::saturating_mul)
    }

    fn batch_shape(&self) -> Option<Vec<usize>> {
        broadcast_shapes(&self.a.shape[..self.a.rank() - 2], &self.b.shape[..self.b.rank() - 2])
    }

    pub(super) fn output(&self) -> Result<TensorDesc, OpError> {
        check_factors([("a", &self.a), ("b", &self.b)], self.compute)?;
        let factors = [(&self.a, self.trans_a), (&self.b, self.trans_b)];
        check_inner_sizes(factors)?;
        self.check_parameters()?;
        let mut shape = self.batch_shape().ok_or_else(|| {
            let cause = format!("the batches differ: {}", both_shapes(factors));
            OpError::new("b", cause, "each leading size must be the same as a's, or 1")
        })?;
        let [m, n, _] = self.mnk();
        self.scaling().check(&shape, [m, n])?;
        shape.extend([m, n]);
        self.check_epilogue(&shape)?;
        let dtype = self.out_dtype.unwrap_or(self.scaling().usual_dtype());
        with_strides(TensorDesc::packed(dtype, &shape), self.out_strides.as_deref())
    }

    fn check_parameters(&self) -> Result<(), OpError> {
        checks::finite("alpha", self.alpha)?;
        checks::finite("beta", self.beta.unwrap_or(0.0))?;
        checks::finite("activation_alpha", self.activation_alpha.unwrap_or(0.0))?;
        if self.c.is_none() && self.beta.is_some_and(|beta| beta != 0.0) {
            return Err(OpError::new("beta", "beta has no c to multiply", "add c, or remove beta"));
        }
        checks::not_bool(self.out_dtype, "a product")
    }

    fn check_epilogue(&self, shape: &[usize]) -> Result<(), OpError> {
        let [m, n, _] = self.mnk();
        if let Some(c) = &self.c {
            checks::broadcasts("c", c, shape, "the output")?;
        }
        if let Some(bias) = &self.bias {
            checks::broadcasts("bias", bias, shape, "the output").map_err(|error| OpError {
                remedy: format!("write [{n}] for one value a column, or [{m}, 1] for one a row"),
                ..error
            })?;
        }
        let batch = &shape[..shape.len() - 2];
        let [scale_a, scale_b] = self.line_scales();
        if let Some(scale) = scale_a {
            let fits = as_column(scale).broadcast_to(&[batch, &[m, 1]].concat()).is_some();
            check_scale(
                "scale_a",
                scale,
                fits,
                format!("[{m}] or [{m}, 1] for one a row, or block_a"),
            )?;
        }
        if let Some(scale) = scale_b {
            let fits = scale.broadcast_to(&[batch, &[1, n]].concat()).is_some();
            check_scale(
                "scale_b",
                scale,
                fits,
                format!("[{n}] or [1, {n}] for one a column, or block_b"),
            )?;
        }
        Ok(())
    }
}

/// A vector of row scales as `[m, 1]`, which is how it broadcasts.
pub fn as_column(scale: &TensorDesc) -> TensorDesc {
    let mut column = scale.clone();
    if column.rank() == 1 {
        column.shape.push(1);
        column.strides.push(1);
    }
    column
}

fn matrix(desc: &TensorDesc) -> [usize; 2] {
    *desc.shape.last_chunk().expect("the rank was checked")
}

pub fn transposed_if(transposed: bool, desc: &TensorDesc) -> TensorDesc {
    let mut axes: Vec<usize> = (0..desc.rank()).collect();
    if transposed {
        axes.swap(desc.rank() - 2, desc.rank() - 1);
    }
    desc.permuted(&axes)
}

/// The type of a product that states none.
pub fn usual_dtype(a: DType, b: DType) -> DType {
    let sums = if a.is_float() || b.is_float() { DType::F32 } else { DType::I32 };
    [a, b].into_iter().find(|dtype| dtype.size() > 1).unwrap_or(sums)
}

pub fn check_factors(
    factors: [(&'static str, &Input); 2],
    compute: Option<Compute>,
) -> Result<(), OpError> {
    for (key, input) in factors {
        checks::matrix(key, input)?;
        if !input.dtype.is_float()
            && !matches!(input.dtype, DType::I8 | DType::U8 | DType::I4 | DType::U4)
        {
            let cause = format!("{key} is {}, which a product does not take", input.dtype);
            return Err(OpError::new(key, cause, "use a floating type, i8, u8, i4 or u4"));
        }
        if compute == Some(Compute::I32) && input.dtype.is_float() {
            let cause = format!("i32 sums need integers, but {key} is {}", input.dtype);
            return Err(OpError::new("compute", cause, "use compute: f32, or i8 inputs"));
        }
    }
    Ok(())
}

/// `a` and `b`, each with whether it is transposed.
type Factors<'a> = [(&'a Input, bool); 2];

fn both_shapes(factors: Factors) -> String {
    let [a, b] = factors.map(|(input, transposed)| {
        format!("{:?}{}", input.shape, if transposed { " transposed" } else { "" })
    });
    format!("a is {a}, b is {b}")
}

pub fn check_inner_sizes(factors: Factors) -> Result<(), OpError> {
    let [[m, k], [depth, n]] =
        factors.map(|(input, transposed)| matrix(&transposed_if(transposed, input)));
    if k == depth {
        return Ok(());
    }
    let [(_, trans_a), (_, trans_b)] = factors;
    let mut remedy = format!("needs {k} {}", if trans_b { "columns" } else { "rows" });
    if n == k {
        remedy += &format!("; did you mean trans_b: {}?", !trans_b);
    } else if m == depth {
        remedy += &format!("; did you mean trans_a: {}?", !trans_a);
    }
    Err(OpError::new("b", format!("inner sizes differ: {}", both_shapes(factors)), remedy))
}

/// An output with the `out_strides` that its step asks for, if any.
pub fn with_strides(out: TensorDesc, strides: Option<&[usize]>) -> Result<TensorDesc, OpError> {
    let Some(strides) = strides else { return Ok(out) };
    check_strides(&out.shape, strides)?;
    Ok(TensorDesc { strides: strides.to_vec(), ..out })
}

fn check_scale(
    key: &'static str,
    scale: &Input,
    fits: bool,
    shapes: String,
) -> Result<(), OpError> {
    if fits {
        return Ok(());
    }
    let cause = format!("{key} is {:?}, which does not fit the output", scale.shape);
    Err(OpError::new(key, cause, format!("give one number, or {shapes}")))
}

/// No two elements of an output may share an address.
fn check_strides(shape: &[usize], strides: &[usize]) -> Result<(), OpError> {
    if strides.len() != shape.len() {
        let cause = format!("out_strides is {strides:?}, but the output is {shape:?}");
        return Err(OpError::new("out_strides", cause, "give one stride for each axis"));
    }
    if shape.contains(&0) {
        return Ok(());
    }
    let mut axes: Vec<_> = strides.iter().zip(shape).filter(|(_, size)| **size > 1).collect();
    axes.sort();
    let mut extent = 1usize;
    for (&stride, &size) in axes {
        if stride < extent {
            let cause =
                format!("with strides {strides:?}, elements of the output {shape:?} overlap");
            let remedy = format!("raise the stride {stride} to at least {extent}");
            return Err(OpError::new("out_strides", cause, remedy));
        }
        extent = extent.saturating_add(stride.saturating_mul(size - 1));
    }
    Ok(())
}
