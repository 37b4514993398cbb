//! A product in the form that the kernels for tensor cores take, and the arguments that they share.

use crate::kernel::Arg;
use crate::ops::gemm::kernel::{EPILOGUE, transposed, with_epilogue, with_rows_in_memory};
use crate::ops::gemm::shapes::transposed_if;
use crate::ops::portable::{ACTIVATIONS, Builder, File, merged_together, source};
use crate::ops::tensor_cores::{WARPS, is_copyable};
use crate::primitive::{Gemm, GroupedGemm, Operand, ScaledFactor, ScaledFactors};
use crate::tensor::{DType, TensorDesc};

/// The bounds of so many groups fit in 4 KiB with the other arguments.
const MOST_KNOWN_GROUPS: usize = 767;

/// Every tensor has one axis of matrices.
#[derive(Clone)]
pub struct Product {
    /// Its `factors` stand for `a` and `b`.
    pub gemm: Gemm,
    pub factors: ScaledFactors,
    pub groups: Groups,
    /// `b` has twice the output's columns, and the result is activation(first half)·second half.
    pub is_gated: bool,
}

/// How the matrices share out the rows of `a` and of the output.
#[derive(Clone)]
pub enum Groups {
    /// Each has them all.
    None,
    /// Where each starts, and then where the last ends.
    Known(Vec<usize>),
    /// The same as i32, in this buffer.
    OnDevice(usize),
}

impl Product {
    pub fn of(problem: &Gemm, scaled: Option<&ScaledFactors>) -> Option<Self> {
        let mut gemm = problem.clone();
        if scaled.is_none() {
            gemm = with_rows_in_memory(problem);
            let [m, n, _] = gemm.sizes();
            if n < m && n <= super::FEW_ROWS && m > super::FEW_ROWS {
                gemm = transposed(&gemm);
            }
        }
        let mut product = Self::new(gemm, scaled, Groups::None);
        product.merge_batches()?;
        product.stack_rows();
        Some(product)
    }

    pub fn of_groups(grouped: &GroupedGemm, scaled: Option<&ScaledFactors>) -> Option<Self> {
        (grouped.splits_rows && grouped.sizes.len() <= MOST_KNOWN_GROUPS)
            .then(|| Self::new(grouped.gemm.clone(), scaled, Groups::Known(grouped.bounds())))
    }

    fn new(gemm: Gemm, scaled: Option<&ScaledFactors>, groups: Groups) -> Self {
        let columns = gemm.b.viewed_as(transposed_if(true, &gemm.b.desc));
        let plain = [gemm.a.clone(), columns].map(ScaledFactor::plain);
        Self { factors: scaled.cloned().unwrap_or(plain), gemm, groups, is_gated: false }
    }

    /// The views of `b`'s parts, and then those of the tensors that have the output's rows.
    fn views(&mut self) -> [Vec<&mut TensorDesc>; 2] {
        let Gemm { c, bias, scale_a, scale_b, out, .. } = &mut self.gemm;
        let [mut of_rows, of_b] = self.factors.each_mut().map(|factor| {
            let parts = [Some(&mut factor.values), factor.scale.as_mut(), factor.zero.as_mut()];
            parts.into_iter().flatten().map(|part| &mut part.desc).collect::<Vec<_>>()
        });
        let epilogue = [c, bias, scale_a, scale_b].into_iter().flatten().chain([out]);
        of_rows.extend(epilogue.map(|operand| &mut operand.desc));
        [of_b, of_rows]
    }

    /// `None` if the batch axes are not evenly spaced in every tensor.
    fn merge_batches(&mut self) -> Option<()> {
        let axes = self.gemm.batch_shape().len();
        merge_leading(self.views().into_iter().flatten().collect(), axes)
    }

    /// Matrices that share `b` become one, where their rows are evenly spaced.
    fn stack_rows(&mut self) {
        let is_plain = self.factors[0].is_plain();
        let [of_b, of_rows] = self.views();
        let is_shared = of_b.iter().all(|view| view.strides[0] == 0);
        if is_plain && is_shared && merge_leading(of_rows, 2).is_some() {
            let [of_b, of_rows] = self.views();
            of_b.into_iter().for_each(|view| view.shape[0] = 1);
            for view in of_rows {
                view.shape.insert(0, 1);
                view.strides.insert(0, 0);
            }
        }
    }

    pub fn matrices(&self) -> usize {
        self.gemm.out.desc.shape[0]
    }

    /// `[m, n, k]`
    pub fn sizes(&self) -> [usize; 3] {
        let [m, k] = self.factors[0].sizes();
        [m, self.gemm.out.desc.shape[2], k]
    }

    /// Whether 32 bits number the smallest tiles, reach along a line of each factor and hold its scales.
    pub fn fits_32_bits(&self) -> bool {
        let mut parts = self.factors.iter().flat_map(|factor| {
            [Some(&factor.values), factor.scale.as_ref(), factor.zero.as_ref()]
                .into_iter()
                .flatten()
        });
        let is_near = |Operand { desc, .. }: &Operand| {
            desc.strides[1].max(desc.strides[2].saturating_mul(desc.shape[2])) < 1 << 31
                && desc.dtype.bits() <= 32
        };
        self.strips(8).saturating_mul(self.sizes()[1].div_ceil(16)) < 1 << 27 && parts.all(is_near)
    }

    /// The rows of a matrix that has any. Routed ones get half as many again as their mean.
    pub fn usual_rows(&self) -> usize {
        let [m, ..] = self.sizes();
        match &self.groups {
            Groups::None => m,
            Groups::Known(_) => m.div_ceil(self.strips(m.max(1)).max(1)),
            Groups::OnDevice(_) => (3 * m).div_ceil(2 * self.matrices()),
        }
    }

    /// How many strips of so many rows cover the matrices, or at most where only the device knows.
    pub fn strips(&self, height: usize) -> usize {
        let [m, ..] = self.sizes();
        match &self.groups {
            Groups::None => self.matrices() * m.div_ceil(height),
            Groups::Known(bounds) => {
                bounds.windows(2).map(|pair| (pair[1] - pair[0]).div_ceil(height)).sum()
            }
            Groups::OnDevice(_) => (m + self.matrices().min(m) * (height - 1)) / height,
        }
    }

    /// How many tiles with so many lines of `b` cover a strip.
    pub fn tiles_across(&self, lines: usize) -> usize {
        self.sizes()[1].div_ceil(if self.is_gated { lines / 2 } else { lines })
    }

    /// Whether a factor's tiles are copied along its terms or along its lines; `None` if neither will do.
    pub fn is_along_terms(&self, side: usize) -> Option<bool> {
        let view = &self.factors[side].values.desc;
        let starts_anywhere = [!matches!(self.groups, Groups::None), self.is_gated][side];
        let by_lines = is_copyable(view, 1) && !starts_anywhere && view.strides[2] > 0;
        let by_terms = is_copyable(view, 2) && (view.strides[1] > 0 || view.shape[1] == 1);
        (by_terms || by_lines).then_some(by_terms)
    }

    /// A kernel of these files, with the factors' layouts.
    pub fn builder(&self, entry: &'static str, files: &[File]) -> Builder {
        let files = [&[ACTIVATIONS, EPILOGUE, WARPS, source!("product.cuh")], files].concat();
        Builder::new(entry, &files, DType::F32)
            .flag("A_ALONG_TERMS", self.is_along_terms(0) == Some(true))
            .flag("B_ALONG_TERMS", self.is_along_terms(1) == Some(true))
    }

    /// Adds product.cuh's `PRODUCT_ARGUMENTS`.
    pub fn with_arguments(&self, builder: Builder) -> Builder {
        let [a, b] = &self.factors;
        // One number for all the terms needs no compilation for each k.
        let terms_of = |factor: &ScaledFactor| match factor.block[1] {
            terms if terms < self.sizes()[2] => terms,
            _ => 1 << 30,
        };
        let builder = builder
            .flag("GATED", self.is_gated)
            .flag("GROUPED", !matches!(self.groups, Groups::None))
            .define("A_BLOCK_TERMS", terms_of(a))
            .define("B_BLOCK_TERMS", terms_of(b))
            .fields([self.matrices()].into_iter().chain(self.sizes()))
            .view(Some(&a.values), [1, 1])
            .view(Some(&b.values), [1, 1])
            .part_of_factor("A_SCALES", a.scale.as_ref(), a.block)
            .part_of_factor("B_SCALES", b.scale.as_ref(), b.block)
            .part_of_factor("B_ZEROS", b.zero.as_ref(), b.block);
        let builder = with_epilogue(builder, &self.gemm);
        match &self.groups {
            Groups::None => builder.define("BOUND_COUNT", 0).arg(Arg::Buffer(0)),
            Groups::OnDevice(buffer) => builder.define("BOUND_COUNT", 0).arg(Arg::Buffer(*buffer)),
            Groups::Known(bounds) => {
                let mut bounds: Vec<i32> = bounds.iter().map(|&bound| bound as i32).collect();
                bounds.resize(bounds.len().next_multiple_of(256), 0);
                let words = bytemuck::pod_collect_to_vec(&bounds);
                builder.define("BOUND_COUNT", bounds.len()).arg(Arg::Struct(words))
            }
        }
    }
}

/// Whether each run of so many terms has one scale and one zero.
pub fn is_constant_over(factor: &ScaledFactor, terms: usize) -> bool {
    let has_any = factor.scale.is_some() || factor.zero.is_some();
    !has_any || factor.block[1].is_multiple_of(terms) || factor.block[1] >= factor.sizes()[1]
}

/// Makes one axis of the first few of every view, or changes nothing.
fn merge_leading(views: Vec<&mut TensorDesc>, axes: usize) -> Option<()> {
    let leading: Vec<usize> = (0..axes).collect();
    let parts: Vec<_> = views.iter().map(|view| view.permuted(&leading)).collect();
    let merged = Some(merged_together(&parts)).filter(|merged| merged[0].rank() == 1)?;
    for (view, merged) in views.into_iter().zip(merged) {
        let stride = if merged.shape[0] == 1 { 0 } else { merged.strides[0] };
        view.shape.splice(..axes, merged.shape);
        view.strides.splice(..axes, [stride]);
    }
    Some(())
}

impl Builder {
    /// product.cuh's `View`.
    fn view(self, operand: Option<&Operand>, block: [usize; 2]) -> Self {
        let strides = operand.map_or(&[0; 3][..], |operand| &operand.desc.strides);
        self.fields(strides.iter().copied().chain(block))
    }

    /// A factor's values, scales or zeros, and then their `View`.
    pub(super) fn part_of_factor(
        self,
        name: &str,
        operand: Option<&Operand>,
        block: [usize; 2],
    ) -> Self {
        self.packed(name, operand).view(operand, block)
    }
}
