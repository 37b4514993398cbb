//! Restates tensors in the forms that the libraries take. No element moves.

use std::cmp::Reverse;

use crate::backends::{Result, decline};
use crate::primitive::{Map, Operand, WindowAxis};
use crate::tensor::{DType, Layout, TensorDesc};

/// cuDNN takes each of these types somewhere, and MIOpen some of them.
pub fn check_floating(dtype: DType) -> Result<()> {
    match dtype {
        DType::F64 | DType::F32 | DType::F16 | DType::Bf16 => Ok(()),
        _ => decline(format!("it takes f16, bf16, f32 and f64 here, not {dtype}")),
    }
}

/// Declines tensors that are empty, or not all of one floating type.
pub fn check_alike(operands: &[&Operand]) -> Result<()> {
    let dtype = operands[0].desc.dtype;
    check_floating(dtype)?;
    if operands.iter().any(|operand| operand.desc.elements() == 0) {
        return decline("it takes no empty tensors");
    }
    match operands.iter().find(|operand| operand.desc.dtype != dtype) {
        Some(other) => decline(format!("it does not mix {dtype} and {} here", other.desc.dtype)),
        None => Ok(()),
    }
}

/// The layout in which all of these images lie without gaps.
pub fn shared_layout(images: &[&Operand]) -> Result<Layout> {
    check_alike(images)?;
    let suits = |layout: &Layout| images.iter().all(|image| image.desc.has_layout(*layout));
    match [images[0].desc.layout(), Layout::Nchw, Layout::Nhwc].into_iter().find(suits) {
        Some(layout) => Ok(layout),
        None => decline("it needs the tensors without gaps, and all in nchw or all in nhwc"),
    }
}

/// With at least two spatial axes, and the strides by which a library recognises the layout.
pub fn image(operand: &Operand, layout: Layout) -> Operand {
    let mut shape = operand.desc.shape.clone();
    while shape.len() < 4 {
        shape.insert(shape.len().min(2), 1);
    }
    operand.viewed_as(TensorDesc::with_layout(operand.desc.dtype, &shape, layout))
}

/// Values without gaps under another shape.
pub fn reshaped(operand: &Operand, shape: &[usize], layout: Layout) -> Result<Operand> {
    if !operand.desc.is_packed() {
        return decline("it needs the tensors without gaps or repeats");
    }
    Ok(operand.viewed_as(TensorDesc::with_layout(operand.desc.dtype, shape, layout)))
}

/// One value for each channel, as an image of this rank.
pub fn per_channel(operand: &Operand, rank: usize, layout: Layout) -> Result<Operand> {
    let mut shape = vec![1; rank];
    shape[1] = operand.desc.elements();
    reshaped(operand, &shape, layout)
}

/// The window between two [`image`]s. Its padding is made even where that gives the same outputs.
pub fn window(axes: &[WindowAxis], x: &Operand, y: &Operand) -> Result<Vec<WindowAxis>> {
    let added = std::iter::repeat_n(&WindowAxis::POINT, x.desc.rank() - 2 - axes.len());
    let sizes = x.desc.shape[2..].iter().zip(&y.desc.shape[2..]);
    let fit = |(axis, (&input, &output)): (&WindowAxis, (&usize, &usize))| {
        let before = axis.padding[0];
        let gives_outputs = |after: &usize| {
            let room = (before + input + after).checked_sub(axis.extent());
            room.is_some_and(|room| room / axis.stride + 1 == output)
        };
        match [before, axis.needed_after(input, output)].into_iter().find(gives_outputs) {
            Some(after) => Ok(WindowAxis { padding: [before, after], ..*axis }),
            None => decline("it needs an output for each place of the window"),
        }
    };
    added.chain(axes).zip(sizes).map(fit).collect()
}

/// The axes from the outermost in memory to the innermost.
pub fn memory_order(desc: &TensorDesc) -> Vec<usize> {
    let mut axes: Vec<usize> = (0..desc.rank()).collect();
    axes.sort_by_key(|&axis| Reverse(desc.strides[axis]));
    axes
}

/// An image whose channels are the `axis`, with the other axes in the order that `out` has.
pub fn along(axis: usize, operand: &Operand, out: &Operand) -> Result<Operand> {
    check_alike(&[out, operand])?;
    let order = memory_order(&out.desc);
    let outside = order.iter().take_while(|&&other| other != axis);
    let outer: usize = outside.map(|&other| out.desc.shape[other]).product();
    let size = out.desc.shape[axis];
    let shape = [outer, size, out.desc.elements() / outer / size, 1];
    reshaped(&operand.viewed_as(operand.desc.permuted(&order)), &shape, Layout::Nchw)
}

/// A map's inputs and then its output, packed on as few axes as possible but at least `rank`. An
/// input has size 1 along an axis on which it repeats.
pub fn elementwise(map: &Map, rank: usize) -> Result<Vec<Operand>> {
    check_alike(&[&map.out])?;
    let operands: Vec<&Operand> = map.inputs.iter().chain([&map.out]).collect();
    let out = &map.out.desc;
    // Each run of neighbouring axes has a size, and says which operands vary along it.
    let mut runs: Vec<(usize, Vec<bool>)> = Vec::new();
    let mut steps = vec![1; operands.len()];
    for axis in memory_order(out).into_iter().rev().filter(|&axis| out.shape[axis] > 1) {
        let size = out.shape[axis];
        for (operand, step) in operands.iter().zip(&mut steps) {
            match operand.desc.strides[axis] {
                0 => {}
                stride if stride == *step => *step *= size,
                _ => return decline("it needs the tensors without gaps, and in one order"),
            }
        }
        let varies = operands.iter().map(|operand| operand.desc.strides[axis] != 0).collect();
        match runs.last_mut() {
            Some((run, same)) if *same == varies => *run *= size,
            _ => runs.push((size, varies)),
        }
    }
    runs.resize(runs.len().max(rank), (1, vec![false; operands.len()]));
    let view = |(index, operand): (usize, &&Operand)| {
        let sizes = runs.iter().rev().map(|(size, varies)| if varies[index] { *size } else { 1 });
        operand.viewed_as(TensorDesc::packed(operand.desc.dtype, &Vec::from_iter(sizes)))
    };
    Ok(operands.iter().enumerate().map(view).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::primitive::MapFunction;

    fn operand(shape: &[usize], layout: Layout) -> Operand {
        Operand { buffer: 0, desc: TensorDesc::with_layout(DType::F32, shape, layout) }
    }

    #[test]
    fn a_map_keeps_only_the_axes_on_which_an_input_starts_or_stops_repeating() {
        let shapes = |input: Operand, layout| {
            let out = operand(&[2, 8, 3, 5], layout);
            let input = input.viewed_as(input.desc.broadcast_to(&out.desc.shape).unwrap());
            let map = Map { function: MapFunction::Sqrt, inputs: vec![input], out };
            let views = elementwise(&map, 3).ok()?;
            Some(Vec::from_iter(views.into_iter().map(|view| view.desc.shape)))
        };
        let bias = || operand(&[8, 1, 1], Layout::Nchw);
        assert_eq!(shapes(bias(), Layout::Nchw).unwrap(), [[1, 8, 1], [2, 8, 15]]);
        assert_eq!(shapes(bias(), Layout::Nhwc).unwrap(), [[1, 1, 8], [1, 30, 8]]);
        assert_eq!(shapes(operand(&[2, 8, 3, 5], Layout::Nchw), Layout::Nhwc), None);
    }

    #[test]
    fn padding_that_no_window_reaches_is_made_even() {
        let padding = |padding, input, output| {
            let axis = WindowAxis { size: 3, stride: 2, dilation: 1, padding };
            let [x, y] = [input, output]
                .map(|size| image(&operand(&[1, 1, size], Layout::Nchw), Layout::Nchw));
            window(&[axis], &x, &y).unwrap()[1].padding
        };
        assert_eq!(padding([1, 0], 8, 4), [1, 1]);
        assert_eq!(padding([0, 1], 8, 4), [0, 1]);
    }
}
