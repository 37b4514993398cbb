//! The shapes and types of a convolution's tensors, and what is said when they do not fit.

use crate::ops::gemm::shapes::usual_dtype;
use crate::ops::window::{self, check_image};
use crate::ops::{Input, OpError, checks};
use crate::primitive::{Activation, ActivationKind, Compute, Operand, WindowAxis};
use crate::tensor::{DType, TensorDesc};

/// A shape, with the key that gave it.
pub type Named<'a> = (&'static str, &'a [usize]);

/// The window and the shape of y.
pub fn forward(
    (x_key, x): Named,
    (w_key, w): Named,
    groups: usize,
    keys: &window::Keys,
) -> Result<(Vec<WindowAxis>, Vec<usize>), OpError> {
    check_filter((x_key, x), (w_key, w), groups)?;
    if w[1].checked_mul(groups) != Some(x[1]) {
        let mut cause = format!("the channels differ: {x_key} is {x:?}, {w_key} is {w:?}");
        if groups > 1 {
            cause += &format!(", groups is {groups}");
        }
        let mut remedy = format!("{w_key}'s second size must be {}", x[1] / groups);
        if w[1] > 0 && x[1].is_multiple_of(w[1]) && x[1] > 0 && w[0].is_multiple_of(x[1] / w[1]) {
            remedy += &format!("; did you mean groups: {}?", x[1] / w[1]);
        } else if x.last() == w.last() {
            remedy += "; shapes are written with the channels second, whatever the layout";
        }
        return Err(OpError::new(w_key, cause, remedy));
    }
    let window = keys.over(&x[2..], &w[2..])?;
    let counts = window::counts(w_key, &x[2..], &window, false)?;
    Ok((window, [&[x[0], w[0]], &counts[..]].concat()))
}

/// Checks all that does not depend on which way round the filter is used.
pub fn check_filter((x_key, x): Named, (w_key, w): Named, groups: usize) -> Result<(), OpError> {
    check_image(x_key, x)?;
    for (key, shape) in [(x_key, x), (w_key, w)] {
        if !TensorDesc::packed(DType::U8, shape).is_addressable() {
            return Err(OpError::new(key, format!("{key} is {shape:?}"), "use a smaller shape"));
        }
    }
    if w.len() != x.len() || w[2..].contains(&0) {
        let cause = format!("{w_key} is {w:?}, which is no filter for {x_key}, {x:?}");
        let remedy = format!("give it {} axes, the spatial ones of size 1 or more", x.len());
        return Err(OpError::new(w_key, cause, remedy));
    }
    window::in_range("groups", groups, 1)?;
    if !x[1].is_multiple_of(groups) || !w[0].is_multiple_of(groups) {
        let cause = format!("groups is {groups}, but {x_key} is {x:?} and {w_key} is {w:?}");
        let remedy = match x[1] == w[0] {
            true => format!("it must divide {}", x[1]),
            false => format!("it must divide both {} and {}", x[1], w[0]),
        };
        return Err(OpError::new("groups", cause, remedy));
    }
    Ok(())
}

pub fn check_gradient(dy: &Input, shape: &[usize]) -> Result<(), OpError> {
    if dy.shape == shape {
        return Ok(());
    }
    let cause = format!("dy is {:?}, but the forward pass gives {shape:?}", dy.shape);
    Err(OpError::new("dy", cause, "give dy that shape, or check stride, padding and dilation"))
}

/// The precision of the sums, and the output, which has the first factor's layout.
pub fn output(
    factors: [(&'static str, &Input); 2],
    (compute, out_dtype): (Option<Compute>, Option<DType>),
    shape: &[usize],
    buffer: usize,
) -> Result<(Compute, Operand), OpError> {
    for (key, input) in factors {
        if !input.dtype.is_float() && !matches!(input.dtype, DType::I8 | DType::U8) {
            let cause = format!("{key} is {}, which a convolution does not take", input.dtype);
            return Err(OpError::new(key, cause, "use a floating type, i8 or u8"));
        }
        if compute == Some(Compute::I32) && input.dtype.is_float() {
            let cause = format!("i32 sums need integers, and {key} is {}", input.dtype);
            return Err(OpError::new("compute", cause, "use compute: f32, or i8 inputs"));
        }
    }
    checks::not_bool(out_dtype, "a sum")?;
    let [a, b] = factors.map(|(_, input)| input.dtype);
    let dtype = out_dtype.unwrap_or(usual_dtype(a, b));
    let desc = TensorDesc::with_layout(dtype, shape, factors[0].1.layout());
    Ok((Compute::for_inputs(compute, a, b), Operand { buffer, desc }))
}

pub fn activation(kind: ActivationKind, alpha: Option<f64>) -> Result<Activation, OpError> {
    checks::finite("activation_alpha", alpha.unwrap_or(0.0))?;
    Ok(Activation::new(kind, alpha))
}
