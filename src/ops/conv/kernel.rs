//! The portable kernels of a convolution: an implicit product in tiles or, where it is too thin for
//! them, by one thread for each sum. One with too few sums to fill the device is cut along its terms.

use super::matrices::{Matrix, Side, channels_come_first};
use crate::kernel::{Kernel, Kernels, Limits};
use crate::ops::gemm::tiles::{self, TILES};
use crate::ops::portable::{ACTIVATIONS, Builder, File, NUMBERING, source};
use crate::ops::window::kernel::{has_channels_last, padded};
use crate::primitive::{Activation, Compute, Conv, ConvPass, Correlation, Operand, Part};
use crate::tensor::{DType, TensorDesc};

/// Up to this many rows or columns, a tile would mostly multiply nothing.
const THIN: usize = 4;
const MOST_SLICES: usize = 512;

pub fn kernels(conv: &Conv, limits: &Limits) -> Kernels {
    if let Some(kernel) = super::depthwise::kernel(conv, limits) {
        return kernel.into();
    }
    let mut all = Kernels::default();
    for correlation in conv.correlations() {
        let product = Product::new(conv, &correlation);
        let slices = product.slices(limits);
        if slices == 1 {
            all.kernels.push(product.multiply(&product.output, 1, limits));
            continue;
        }
        let partials = product.partials(slices);
        let bytes = partials.matrix.operand.desc.storage_bytes();
        all.scratch = vec![all.scratch.iter().copied().fold(bytes, usize::max)];
        all.kernels.push(product.multiply(&partials, slices, limits));
        all.kernels.push(product.add_slices(&partials.matrix.operand, slices, limits));
    }
    all
}

/// Rows by columns, with the columns along the memory.
struct Output {
    matrix: Matrix,
    /// Each with its name in the kernel, if present.
    addends: [(&'static str, Option<Matrix>); 2],
    activation: Activation,
    working: DType,
}

/// Lines by terms.
struct Factor {
    matrix: Matrix,
    /// Whether a thread fetches four terms of a line, and not one term of four lines.
    along_terms: bool,
}

struct Product<'a> {
    conv: &'a Conv,
    correlation: &'a Correlation,
    factors: [Factor; 2],
    output: Output,
}

impl<'a> Product<'a> {
    fn new(conv: &'a Conv, correlation: &'a Correlation) -> Self {
        let weights = Matrix::weights(correlation);
        let patches = Matrix::patches(correlation);
        let result = Matrix::result(correlation, &correlation.result);
        let along_taps = channels_come_first(correlation);
        let (left, right, out) = match conv.pass {
            ConvPass::BackwardFilter => {
                (result, Factor { matrix: patches.transposed(), along_terms: !along_taps }, weights)
            }
            _ => (weights, Factor { matrix: patches, along_terms: along_taps }, result),
        };
        let along_terms = left.sides[1].spacing() <= left.sides[0].spacing();
        let mut factors = [Factor { matrix: left, along_terms }, right];
        let flipped = out.sides[0].spacing() < out.sides[1].spacing();
        if flipped {
            factors.reverse();
        }
        let turn = |matrix: Matrix| if flipped { matrix.transposed() } else { matrix };
        let like_result = |operand| turn(Matrix::result(correlation, &Part { operand, start: 0 }));
        let bias =
            conv.bias.as_ref().map(|bias| bias.along_channels_of(&correlation.result.operand));
        let addends =
            [("BIAS", bias.map(like_result)), ("RESIDUAL", conv.residual.clone().map(like_result))];
        let activation = conv.activation;
        let working = super::epilogue_dtype(conv);
        let output = Output { matrix: turn(out), addends, activation, working };
        Self { conv, correlation, factors, output }
    }

    /// The rows, columns and terms.
    fn sides(&self) -> [&Side; 3] {
        let [left, right] = self.factors.each_ref().map(|factor| &factor.matrix.sides);
        [&left[0], &right[0], &right[1]]
    }

    fn is_thin(&self) -> bool {
        self.sides()[..2].iter().any(|side| side.count() <= THIN)
    }

    /// As many as fill the device once, while each keeps enough terms to repay its partial sums.
    fn slices(&self, limits: &Limits) -> usize {
        let [rows, columns, terms] = self.sides().map(Side::count);
        let tile = if rows.min(columns) > 64 { 128 } else { 64 };
        let (room, tasks, least_terms) = match self.is_thin() {
            true => (2048, rows * columns, 32),
            false => (256 / tile, rows.div_ceil(tile) * columns.div_ceil(tile), 64),
        };
        let wanted = room * limits.processors / (self.conv.groups * tasks).max(1);
        wanted.min(terms / least_terms).clamp(1, MOST_SLICES)
    }

    /// The sums of each slice, dense in the step's scratch.
    fn partials(&self, slices: usize) -> Output {
        let dtype = self.conv.compute.sum_dtype();
        let [rows, columns, _] = self.sides();
        let desc =
            TensorDesc::packed(dtype, &[slices, self.conv.groups, rows.count(), columns.count()]);
        let matrix = Matrix {
            start: 0,
            group_stride: desc.strides[1] as i64,
            sides: [rows.evenly(desc.strides[2] as i64), columns.evenly(1)],
            operand: Operand { buffer: self.conv.out().buffer + 1, desc },
        };
        let activation = Activation::IDENTITY;
        Output { matrix, addends: [("BIAS", None), ("RESIDUAL", None)], activation, working: dtype }
    }

    /// Starts a kernel with output.h's `OUTPUT_ARGUMENTS`.
    fn builder(
        &self,
        entry: &'static str,
        files: &[File],
        output: &Output,
        slices: usize,
    ) -> Builder {
        let Conv { x, w, y, groups, window, residual, .. } = self.conv;
        let views =
            [x, w, y, &output.matrix.operand].into_iter().chain(residual).map(|of| &of.desc);
        let files = [&[ACTIVATIONS, NUMBERING, source!("output.h")], files].concat();
        let [rows, columns, _] = self.sides();
        let mut builder = Builder::new(entry, &files, output.working)
            .indices_for(views.chain([&padded(&x.desc, window), &padded(&y.desc, window)]))
            .define("DIGITS", window.len() + 1)
            .activation(output.activation.kind)
            .size(*groups)
            .size(slices)
            .numbering(&rows.shape())
            .numbering(&columns.shape())
            .tensor("OUT", &output.matrix.operand)
            .signed_fields(output.matrix.layout(None));
        for (name, addend) in &output.addends {
            builder = builder
                .optional(name, addend.as_ref().map(|addend| &addend.operand))
                .signed_fields(addend.as_ref().unwrap_or(&output.matrix).layout(None));
        }
        builder.number(output.activation.alpha)
    }

    fn multiply(&self, output: &Output, slices: usize, limits: &Limits) -> Kernel {
        let [rows, columns, _] = self.sides().map(Side::count);
        let groups = self.conv.groups;
        if self.is_thin() {
            let files = [source!("factors.h"), source!("thin.c")];
            let has_groups_last = groups > 1 && has_channels_last(&self.correlation.image.desc);
            return self
                .with_factors(self.builder("convolve_thin", &files, output, slices))
                .flag("GROUPS_INNERMOST", has_groups_last)
                .flag("WHOLE_SUMS", self.conv.compute == Compute::I32)
                .one_thread_each(slices * groups * rows * columns, limits);
        }
        let files = [source!("factors.h"), TILES, source!("tiled.c")];
        let mut builder = self
            .with_factors(self.builder("convolve", &files, output, slices))
            .flag("OUT_IN_VECTORS", output.matrix.fits_vectors(1, groups));
        for (name, Factor { matrix, along_terms }) in ["A", "B"].iter().zip(&self.factors) {
            let in_vectors = matrix.fits_vectors(usize::from(*along_terms), groups);
            builder = builder
                .flag(&format!("{name}_ALONG_TERMS"), *along_terms)
                .flag(&format!("{name}_IN_VECTORS"), in_vectors);
        }
        tiles::launch(builder, slices * groups, [rows, columns], self.conv.compute, limits)
    }

    /// Adds factors.h's `FACTOR_ARGUMENTS`.
    fn with_factors(&self, builder: Builder) -> Builder {
        let mut builder = builder.numbering(&self.sides()[2].shape());
        let mut moves = [(0, Vec::new()), (0, Vec::new())];
        for (name, Factor { matrix, .. }) in ["A", "B"].iter().zip(&self.factors) {
            let [lines, terms] = &matrix.sides;
            let flat = matrix.sides[1].flat_stride();
            builder = builder
                .flag(&format!("{name}_FLAT_TERMS"), flat.is_some())
                .flag(&format!("{name}_PADDED"), lines.moves.is_some())
                .tensor(name, &matrix.operand)
                .signed_fields(matrix.layout(flat));
            if let (Some(lines), Some(terms)) = (&lines.moves, &terms.moves) {
                moves = [lines.clone(), terms.clone()];
            }
        }
        let Correlation { image, slides, .. } = self.correlation;
        let [(first_of_line, by_line), (first_of_term, by_term)] = moves;
        let sizes = image.desc.shape[2..].iter().rev().map(|&size| size as i64).collect();
        let origins = slides.iter().rev().map(|slide| slide.origin as i64).collect();
        let three = |values: Vec<i64>| values.into_iter().chain([0; 3]).take(3);
        builder
            .define("FIRST_MOVE_OF_LINE", first_of_line)
            .define("FIRST_MOVE_OF_TERM", first_of_term)
            .signed_fields([sizes, origins, by_line, by_term].into_iter().flat_map(three))
    }

    fn add_slices(&self, partials: &Operand, slices: usize, limits: &Limits) -> Kernel {
        self.builder("add_slices", &[source!("slices.c")], &self.output, slices)
            .flag("WHOLE_SUMS", self.conv.compute == Compute::I32)
            .tensor("PARTIALS", partials)
            .one_thread_each(partials.desc.elements() / slices, limits)
    }
}
