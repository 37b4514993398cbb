//! What one tap of a window reads for a range of output pixels, as a few long runs. The runs are the
//! same for every channel, so they are found once and copied many times.

use std::ops::Range;

use crate::host::blocks::{Real, Run, Source, vectorised};
use crate::primitive::{Slide, WindowAxis};
use crate::tensor::TensorDesc;

#[derive(Clone, Copy)]
struct Axis {
    slide: Slide,
    inputs: usize,
    outputs: usize,
    stride: usize,
}

/// A window over an image, with three spatial axes.
#[derive(Clone)]
pub struct Geometry {
    axes: [Axis; 3],
    image_stride: usize,
    pub channel_stride: usize,
}

impl Geometry {
    pub fn new(image: &TensorDesc, result: &TensorDesc, slides: &[Slide]) -> Self {
        let point = Axis { slide: (&WindowAxis::POINT).into(), inputs: 1, outputs: 1, stride: 0 };
        let mut axes = [point; 3];
        for ((axis, &slide), at) in axes[3 - slides.len()..].iter_mut().zip(slides).zip(2..) {
            let inputs = image.shape[at];
            let outputs = result.shape[at];
            let stride = image.strides[at];
            *axis = Axis { slide, inputs, outputs, stride };
        }
        Self { axes, image_stride: image.strides[0], channel_stride: image.strides[1] }
    }

    pub fn taps(&self) -> usize {
        self.axes.iter().map(|axis| axis.slide.taps).product()
    }
}

/// Pixels that differ only in their column.
struct Row {
    /// Of the first, among the pixels covered.
    position: usize,
    image: usize,
    depth: usize,
    row: usize,
    columns: Range<usize>,
}

#[derive(Default)]
pub struct Walk {
    pixels: usize,
    rows: Vec<Row>,
    runs: Vec<Run>,
    /// The positions at which the tap falls on padding.
    gaps: Vec<usize>,
}

impl Walk {
    /// Chooses the pixels, counted through the whole batch.
    pub fn cover(&mut self, geometry: &Geometry, pixels: Range<usize>) {
        let [depth, height, width] = geometry.axes.map(|axis| axis.outputs);
        self.pixels = pixels.len();
        self.rows.clear();
        for line in pixels.start / width..pixels.end.div_ceil(width) {
            let start = pixels.start.max(line * width);
            let end = pixels.end.min((line + 1) * width);
            self.rows.push(Row {
                position: start - pixels.start,
                image: line / height / depth,
                depth: line / height % depth,
                row: line % height,
                columns: start - line * width..end - line * width,
            });
        }
    }

    /// The parts of each row for which the tap lies inside the image, with offsets in channel 0.
    pub fn runs_of(&self, geometry: &Geometry, tap: usize) -> impl Iterator<Item = Run> {
        runs(&self.rows, geometry, tap)
    }

    /// Chooses the tap. Runs that continue one another are joined, even across a gap.
    pub fn aim(&mut self, geometry: &Geometry, tap: usize) {
        self.runs.clear();
        self.gaps.clear();
        let mut done = 0;
        for run in runs(&self.rows, geometry, tap) {
            self.gaps.extend(done..run.position);
            done = run.position + run.len;
            match self.runs.last_mut() {
                Some(last)
                    if last.offset + (run.position - last.position) * run.stride == run.offset =>
                {
                    last.len = done - last.position;
                }
                _ => self.runs.push(run),
            }
        }
        self.gaps.extend(done..self.pixels);
    }

    /// Gives each pixel its element of the channel at `offset`.
    pub fn copy_channel<T: Real>(&self, image: &Source, offset: usize, padding: T, to: &mut [T]) {
        for run in &self.runs {
            copy(image, offset + run.offset, run.stride, &mut to[run.position..][..run.len]);
        }
        for &gap in &self.gaps {
            to[gap] = padding;
        }
    }

    /// Gives each pixel `count` neighbouring channels from `offset` on. Pixels lie `pitch` apart.
    pub fn copy_channels<T: Real>(
        &self,
        image: &Source,
        offset: usize,
        [count, pitch]: [usize; 2],
        padding: T,
        to: &mut [T],
    ) {
        for run in &self.runs {
            let together = if count == pitch && count == run.stride { run.len } else { 1 };
            for pixel in (0..run.len).step_by(together) {
                let to = &mut to[(run.position + pixel) * pitch..][..together * count];
                copy(image, offset + run.offset + pixel * run.stride, 1, to);
            }
        }
        for &gap in &self.gaps {
            to[gap * pitch..][..count].fill(padding);
        }
    }
}

fn runs(rows: &[Row], geometry: &Geometry, tap: usize) -> impl Iterator<Item = Run> {
    let [deep, down, across] = geometry.axes;
    let image_stride = geometry.image_stride;
    let outer = tap / across.slide.taps;
    let column_tap = tap % across.slide.taps;
    let depth_tap = outer / down.slide.taps;
    let row_tap = outer % down.slide.taps;
    let inside = across.slide.outputs_inside(column_tap, across.inputs, across.outputs);
    let offset = |axis: &Axis, output: usize, tap: usize| {
        let input = usize::try_from(axis.slide.input(output, tap)).ok();
        input.filter(|&input| input < axis.inputs).map(|input| input * axis.stride)
    };
    rows.iter().filter_map(move |row| {
        let start = row.columns.start.max(inside.start);
        let end = row.columns.end.min(inside.end);
        let len = end.checked_sub(start).filter(|&len| len > 0)?;
        let offset = row.image * image_stride
            + offset(&deep, row.depth, depth_tap)?
            + offset(&down, row.row, row_tap)?
            + offset(&across, start, column_tap)?;
        let position = row.position + start - row.columns.start;
        Some(Run { len, offset, stride: across.slide.stride * across.stride, position, step: 1 })
    })
}

#[inline(always)]
fn copy<T: Real>(image: &Source, offset: usize, stride: usize, to: &mut [T]) {
    if image.view.dtype != T::DTYPE {
        return image.load_run(Run { len: to.len(), offset, stride, position: 0, step: 1 }, to);
    }
    let from = &image.elements::<T>()[offset..=offset + (to.len() - 1) * stride];
    match stride {
        1 => to.copy_from_slice(from),
        2 if to.len() > 16 => vectorised(
            #[inline(always)]
            || {
                let (pairs, last) = from.as_chunks::<2>();
                to.iter_mut().zip(pairs).for_each(|(to, pair)| *to = pair[0]);
                to[pairs.len()] = last[0];
            },
        ),
        _ => to.iter_mut().enumerate().for_each(|(index, to)| *to = from[index * stride]),
    }
}
