//! The kernels of the experts: routing, the tokens' rows sorted by expert, two products with the gate
//! between them, and each token's weighted sum.

use crate::kernel::{Arg, Kernel, Kernels, Limits};
use crate::ops::block_scales::{SCALED_FACTORS, with_factors};
use crate::ops::gemm::tensor_cores::{self, Groups, Product};
use crate::ops::gemm::{EPILOGUE, tiles};
use crate::ops::portable::{
    ACTIVATIONS, Builder, REDUCTIONS, VECTOR_BYTES, fits_vectors, source, threads,
};
use crate::primitive::{Activation, Compute, Gemm, Moe, Operand, ScaledFactor, Scoring};
use crate::tensor::{DType, TensorDesc};

/// The step's kernels so far.
struct Layer<'a> {
    problem: &'a Moe,
    limits: &'a Limits,
    all: Kernels,
}

pub fn kernels(problem: &Moe, limits: &Limits) -> Kernels {
    let Moe { x, router, up, down, out, top_k, activation, .. } = problem;
    let [tokens, experts, hidden, inner] = problem.sizes();
    let dtype = x.desc.dtype;
    let choices = tokens * top_k;
    let mut layer = Layer { problem, limits, all: Kernels::default() };
    let chosen = layer.reserve(DType::I32, &[choices]);
    let weights = layer.reserve(dtype.working(), &[choices]);
    let places = layer.reserve(DType::I32, &[choices]);
    let bounds = layer.reserve(DType::I32, &[experts + 1]);
    let sorted = layer.reserve(dtype, &[choices, hidden]);
    let gated = layer.reserve(dtype, &[choices, inner]);

    let widest = VECTOR_BYTES / dtype.size();
    let vector = if fits_vectors(&x.desc, 1, widest) { widest } else { 1 };
    let lanes = threads(limits).min(32);
    let step = |entry, both: usize| {
        let builder = Builder::new(entry, &[ACTIVATIONS, REDUCTIONS, source!("steps.c")], dtype)
            .activation(activation.kind)
            .define("VECTOR", vector)
            .define("LANES", lanes)
            .fields([tokens, experts, hidden, inner, *top_k])
            .fields([problem.scoring == Scoring::Softmax, problem.normalize].map(usize::from))
            .number(activation.alpha)
            .tensor("ROUTER", router)
            .fields(router.desc.strides.clone())
            .tensor("X", x)
            .fields(x.desc.strides.clone());
        let buffers =
            [out, &chosen, &weights, &places, &bounds, &sorted, &gated].map(|it| it.buffer);
        buffers.into_iter().chain([both]).fold(builder, |builder, it| builder.arg(Arg::Buffer(it)))
    };
    layer.all.kernels = vec![
        step("route", 0).one_thread_each(tokens * lanes, limits),
        step("sort", 0).blocks(experts + 1, threads(limits)),
        step("gather", 0).one_thread_each(tokens * hidden / vector, limits),
    ];
    if !layer.add_on_tensor_cores(&sorted, up, &gated, &bounds, true) {
        let both = layer.reserve(dtype.working(), &[choices, 2 * inner]);
        let product = layer.portable_product(&sorted, up, &both, &bounds);
        let gate = step("gate", both.buffer).one_thread_each(choices * inner, limits);
        layer.all.kernels.extend([product, gate]);
    }
    if !layer.add_on_tensor_cores(&gated, down, &sorted, &bounds, false) {
        let product = layer.portable_product(&gated, down, &sorted, &bounds);
        layer.all.kernels.push(product);
    }
    layer
        .all
        .kernels
        .push(step("add_results", 0).one_thread_each(tokens * hidden / vector, limits));
    layer.all
}

impl Layer<'_> {
    fn next_buffer(&self) -> usize {
        self.problem.out.buffer + 1 + self.all.scratch.len()
    }

    fn reserve(&mut self, dtype: DType, shape: &[usize]) -> Operand {
        let operand =
            Operand { buffer: self.next_buffer(), desc: TensorDesc::packed(dtype, shape) };
        self.all.scratch.push(operand.desc.storage_bytes());
        operand
    }

    /// False if they do not take it.
    fn add_on_tensor_cores(
        &mut self,
        rows: &Operand,
        weights: &ScaledFactor,
        to: &Operand,
        bounds: &Operand,
        is_gated: bool,
    ) -> bool {
        let [a, out] = [rows, to].map(|matrix| {
            let shape = [&weights.values.desc.shape[..1], &matrix.desc.shape].concat();
            matrix.viewed_as(matrix.desc.broadcast_to(&shape).expect("it gains a leading axis"))
        });
        let factors = [ScaledFactor::plain(a.clone()), weights.clone()];
        let gemm = Gemm {
            compute: Compute::for_inputs(None, a.desc.dtype, a.desc.dtype),
            a,
            b: weights.values.viewed_as(weights.values.desc.permuted(&[0, 2, 1])),
            c: None,
            bias: None,
            scale_a: None,
            scale_b: None,
            out,
            alpha: 1.0,
            beta: 0.0,
            activation: if is_gated { self.problem.activation } else { Activation::IDENTITY },
        };
        let product = Product { gemm, factors, groups: Groups::OnDevice(bounds.buffer), is_gated };
        let Some(added) = tensor_cores::kernels(&product, self.next_buffer(), self.limits) else {
            return false;
        };
        self.all.kernels.extend(added.kernels);
        self.all.scratch.extend(added.scratch);
        true
    }

    fn portable_product(
        &self,
        rows: &Operand,
        weights: &ScaledFactor,
        to: &Operand,
        bounds: &Operand,
    ) -> Kernel {
        let [tokens, experts, ..] = self.problem.sizes();
        let [lines, terms] = weights.sizes();
        let working = rows.desc.dtype.working();
        let files = [tiles::TILES, EPILOGUE, SCALED_FACTORS, source!("product.c")];
        let builder = Builder::new("product", &files, working).shape(&[experts]);
        let builder = with_factors(builder, [&ScaledFactor::plain(rows.clone()), weights], working)
            .arg(Arg::Buffer(bounds.buffer))
            .tensor("OUT", to)
            .fields([experts, tokens, lines, terms]);
        let compute = Compute::for_inputs(None, working, working);
        tiles::launch(builder, experts, [tokens, lines], compute, self.limits)
    }
}
