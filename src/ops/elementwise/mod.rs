//! What ops share that compute each output element from one element of each input.

mod kernel;

pub use kernel::{builder, kernel, kernel_from};

use super::{Data, Expected, Input, OpError, Sink, stream};
use crate::primitive::Operand;
use crate::tensor::{DType, Layout, TensorDesc, broadcast_shapes};

/// The output of inputs that broadcast and agree in type. Numbers take no part in either type or
/// layout, which is that of the first tensor with the most elements.
pub fn output(inputs: &[(&'static str, &Input)]) -> Result<TensorDesc, OpError> {
    let (first_key, first) =
        *inputs.iter().find(|(_, input)| !input.is_number()).unwrap_or(&inputs[0]);
    let mut shape = first.shape.clone();
    for &(key, input) in inputs {
        if !input.is_number() && input.dtype != first.dtype {
            let cause =
                format!("types differ: {first_key} is {}, {key} is {}", first.dtype, input.dtype);
            return Err(OpError::new(key, cause, format!("make it {} too", first.dtype)));
        }
        shape = broadcast_shapes(&shape, &input.shape).ok_or_else(|| {
            let shapes: Vec<_> =
                inputs.iter().map(|(key, input)| format!("{key} is {:?}", input.shape)).collect();
            let cause = format!("shapes do not broadcast: {}", shapes.join(", "));
            OpError::new(key, cause, "counted from the last axis, sizes must be the same or 1")
        })?;
    }
    let of_full_rank =
        inputs.iter().map(|(_, input)| input).filter(|input| input.rank() == shape.len());
    let largest = of_full_rank.rev().max_by_key(|input| input.elements());
    let layout = largest.map_or(Layout::Nchw, |input| input.layout());
    Ok(TensorDesc::with_layout(first.dtype, &shape, layout))
}

/// An input viewed with the output's shape.
pub fn spread(input: &Operand, out: &Operand) -> Operand {
    input.viewed_as(input.desc.broadcast_to(&out.desc.shape).expect("the shapes were checked"))
}

/// Gives the first output as a `function` of one element of each input.
pub fn reference<const N: usize>(
    data: &Data,
    inputs: [&Operand; N],
    out: &Operand,
    sink: &dyn Sink,
    function: impl Fn([f64; N]) -> Expected + Sync,
) {
    let inputs = inputs.map(|input| spread(input, out));
    stream(sink, 0, out.desc.elements(), |start, expected| {
        let values = inputs.each_ref().map(|input| data.values(input, start, expected.len()));
        for (i, expected) in expected.iter_mut().enumerate() {
            *expected = function(std::array::from_fn(|input| values[input][i]));
        }
    });
}

/// What is left of a whole number in an integer type that wraps.
pub fn wrapped(dtype: DType, number: i64) -> Expected {
    let mut value = [0.0];
    dtype.decode(&number.to_le_bytes()[..dtype.size()], &mut value);
    Expected::exact(value[0])
}
