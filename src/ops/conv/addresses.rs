//! Where a device finds the elements of the factors that the reference multiplies.

use crate::ops::Data;
use crate::ops::product::{ABSENT, Addresses};
use crate::ops::window::reference::unravel;
use crate::ops::window::{three_axes, volume};
use crate::primitive::{Conv, ConvPass, Operand, WindowAxis};

/// A tensor with five axes.
struct Volume<'a> {
    operand: &'a Operand,
    shape: [usize; 5],
    strides: [usize; 5],
}

/// How a window's places map to an image's, along one axis.
struct Reading {
    /// The places that it visits, and how far apart they are.
    count: usize,
    stride: usize,
    /// What each tap adds to a place.
    taps: Vec<usize>,
    /// The index in the image for each such sum.
    indices: Vec<Option<usize>>,
}

pub fn of<'a>(problem: &Conv, data: &'a Data) -> [Addresses<'a>; 2] {
    let [x, w, y] = [&problem.x, &problem.w, &problem.y].map(Volume::new);
    let window = three_axes(&problem.window);
    let groups = problem.groups;
    let channels = w.shape[1];
    let filters = w.shape[0] / groups;
    let by_axis = |read: fn(WindowAxis, usize, usize) -> Reading| {
        [0, 1, 2].map(|axis| read(window[axis], x.shape[2 + axis], y.shape[2 + axis]))
    };
    match problem.pass {
        ConvPass::Forward => [
            w.plain(data, groups, [0, 0, 1], [filters, channels]),
            x.windows(data, groups, by_axis(Reading::forward)),
        ],
        ConvPass::BackwardData => [
            w.plain(data, groups, [0, 1, 0], [channels, filters]),
            y.windows(data, groups, by_axis(Reading::backward)),
        ],
        ConvPass::BackwardFilter => {
            let mut patches = x.windows(data, groups, by_axis(Reading::forward));
            std::mem::swap(&mut patches.lines, &mut patches.terms);
            [y.plain(data, groups, [1, 1, 0], [filters, y.shape[0]]), patches]
        }
    }
}

impl<'a> Volume<'a> {
    fn new(operand: &'a Operand) -> Self {
        Self {
            operand,
            shape: volume(&operand.desc.shape, 1),
            strides: volume(&operand.desc.strides, 0),
        }
    }

    /// Groups divide one of the first two axes, and lines lie along one. Terms lie along the other
    /// and the last three.
    fn plain<'d>(
        &self,
        data: &'d Data,
        groups: usize,
        [group_axis, line_axis, term_axis]: [usize; 3],
        [lines, outer_terms]: [usize; 2],
    ) -> Addresses<'d> {
        let Self { shape, strides, .. } = self;
        let terms = [outer_terms, shape[2], shape[3], shape[4]];
        let term = |term| {
            let [outer, d, h, w] = unravel(term, terms);
            (outer * strides[term_axis] + d * strides[2] + h * strides[3] + w * strides[4]) as i64
        };
        Addresses {
            lines: (0..lines).map(|line| (line * strides[line_axis]) as i64).collect(),
            terms: (0..terms.iter().product()).map(term).collect(),
            ..self.in_groups(data, groups, group_axis)
        }
    }

    /// A line for each image and place of the window, and a term for each channel and tap.
    fn windows<'d>(&self, data: &'d Data, groups: usize, readings: [Reading; 3]) -> Addresses<'d> {
        let mut addresses = self.in_groups(data, groups, 1);
        let mut starts = Vec::new();
        for (reading, stride) in readings.iter().zip(&self.strides[2..]) {
            starts.push(addresses.places.len());
            let offset =
                |index: &Option<usize>| index.map_or(ABSENT, |index| (index * stride) as i64);
            addresses.places.extend(reading.indices.iter().map(offset));
        }
        let table = |sizes: [usize; 4], stride: usize, along: &dyn Fn(usize, usize) -> usize| {
            let entry = |position| {
                let [outer, d, h, w] = unravel(position, sizes);
                [outer * stride, along(0, d), along(1, h), along(2, w)].map(|field| field as i64)
            };
            (0..sizes.iter().product()).flat_map(entry).collect()
        };
        let [d, h, w] = readings.each_ref().map(|reading| reading.count);
        let place = |axis: usize, at: usize| starts[axis] + at * readings[axis].stride;
        addresses.lines = table([self.shape[0], d, h, w], self.strides[0], &place);
        let [d, h, w] = readings.each_ref().map(|reading| reading.taps.len());
        let tap = |axis: usize, at: usize| readings[axis].taps[at];
        addresses.terms = table([self.shape[1] / groups, d, h, w], self.strides[1], &tap);
        addresses
    }

    fn in_groups<'d>(&self, data: &'d Data, groups: usize, axis: usize) -> Addresses<'d> {
        let spacing = self.shape[axis] / groups * self.strides[axis];
        Addresses {
            scale_and_zero: [None, None],
            bytes: &data.tensor(self.operand).bytes,
            dtype: self.operand.desc.dtype,
            batches: (0..groups).map(|group| (group * spacing) as i64).collect(),
            lines: Vec::new(),
            terms: Vec::new(),
            places: Vec::new(),
        }
    }
}

impl Reading {
    /// Each output reads inputs.
    fn forward(axis: WindowAxis, inputs: usize, outputs: usize) -> Self {
        let reach = (axis.size - 1) * axis.dilation;
        let input = |padded: usize| padded.checked_sub(axis.padding[0]).filter(|&at| at < inputs);
        Self {
            count: outputs,
            stride: axis.stride,
            taps: (0..axis.size).map(|tap| tap * axis.dilation).collect(),
            indices: (0..outputs * axis.stride + reach).map(input).collect(),
        }
    }

    /// Each input reads the outputs that read it.
    fn backward(axis: WindowAxis, inputs: usize, outputs: usize) -> Self {
        let reach = (axis.size - 1) * axis.dilation;
        let output = |sum: usize| {
            let start = (sum + axis.padding[0]).checked_sub(reach)?;
            Some(start / axis.stride)
                .filter(|&at| at < outputs && start.is_multiple_of(axis.stride))
        };
        Self {
            count: inputs,
            stride: 1,
            taps: (0..axis.size).map(|tap| reach - tap * axis.dilation).collect(),
            indices: (0..inputs + reach).map(output).collect(),
        }
    }
}
