//! oneDNN's matmul and inner product, both row-major.

use super::attributes::{Extent, Numbers};
use super::descriptor::{self, Keyed};
use super::memory::Tag;
use super::quantisation::Factor;
use super::{Direction, Request};
use crate::import::call::{Call, Term, joined};
use crate::primitive::Extra;
use crate::tensor::{DType, broadcast_shapes};

const BATCH_AXES: [&str; 6] = ["b1", "b2", "b3", "b4", "b5", "b6"];

/// `[…, m, k]` by `[…, k, n]`. Each array is for the left operand, the right one and the output.
struct Product {
    shapes: [Vec<u64>; 3],
    tags: [Tag; 3],
    types: [DType; 3],
    /// With its mask.
    bias: Option<(DType, u64)>,
}

pub fn matmul(request: &mut Request) -> Result<Call, String> {
    let shapes = request.sizes.split(':').map(descriptor::shape).collect::<Result<Vec<_>, _>>()?;
    let [a, b, ..] = &shapes[..] else { return Err("expected two shapes, as in 8x16:16x4".into()) };
    let rank = a.len();
    if rank < 2 || b.len() != rank {
        return Err("the two shapes need the same number of axes, two or more".into());
    }
    let batches =
        |shape: &[u64]| Vec::from_iter(shape[..rank - 2].iter().map(|size| *size as usize));
    let batch = broadcast_shapes(&batches(a), &batches(b)).filter(|_| a[rank - 1] == b[rank - 2]);
    let batch = batch.ok_or("the two shapes do not fit together")?.into_iter();
    let out: Vec<u64> = batch.map(|size| size as u64).chain([a[rank - 2], b[rank - 1]]).collect();
    if shapes[2..].iter().any(|given| *given != out) {
        return Err("the third shape is not the product's".into());
    }
    let types = request.types()?;
    let mask = request.options.size("bia_mask")?.unwrap_or(2);
    let mut tags =
        [request.tag("stag", rank)?, request.tag("wtag", rank)?, request.tag("dtag", rank)?];
    let mut listed = request.options.text("strides")?.unwrap_or_default().split(':');
    for (tag, name) in tags.iter_mut().zip(["src_strides", "wei_strides", "dst_strides"]) {
        let strides =
            listed.next().filter(|text| !text.is_empty()).or(request.options.text(name)?);
        if let Some(strides) = strides.map(descriptor::shape).transpose()? {
            if strides.len() != rank {
                return Err(format!("strides need one number for each of {rank} axes"));
            }
            *tag = Tag { order: (0..rank).collect(), is_free: false, given: Some(strides) };
        }
    }
    let product = Product {
        shapes: [a.clone(), b.clone(), out],
        tags,
        types,
        bias: request.bias_type(false, types[0])?.map(|dtype| (dtype, mask)),
    };
    product.call("matmul", request)
}

/// y = x·wᵀ + bias, with an image flattened into one row of x.
pub fn inner_product(request: &mut Request) -> Result<Call, String> {
    let mut keys = Keyed::parse(request.sizes)?;
    let batch = request.batch(keys.take("mb")?)?;
    let channels = keys.required("ic")?;
    let outputs = keys.required("oc")?;
    let image = keys.image()?;
    keys.finish()?;
    let inputs = image.iter().fold(channels, |product, size| product.saturating_mul(*size));
    let direction = request.direction(Direction::Training { bias: true })?;
    let [x_type, w_type, y_type] = request.types()?;
    let asks_for_bias =
        matches!(direction, Direction::Training { bias: true } | Direction::Weights { bias: true });
    let bias = request.bias_type(asks_for_bias, x_type)?;

    // Flattening leaves one question: whether the first axis is still the outermost.
    let mut flat = |name, rank| {
        let tag = request.tag(name, rank)?;
        let order = if tag.order[0] == 0 { vec![0, 1] } else { vec![1, 0] };
        Ok::<_, String>(Tag { order, ..tag })
    };
    let rank = 2 + image.len();
    let x = flat("stag", rank)?;
    let w = flat("wtag", rank)?;
    let y = flat("dtag", 2)?;
    let turned = |tag: Tag| Tag { order: tag.order.iter().rev().copied().collect(), ..tag };
    let (name, [m, n, k], tags, types) = match direction {
        Direction::Data => {
            ("ip dgrad", [batch, inputs, outputs], [y, w, x], [y_type, w_type, x_type])
        }
        Direction::Weights { .. } => {
            let x = Tag { is_free: false, ..x };
            ("ip wgrad", [outputs, inputs, batch], [turned(y), x, w], [y_type, x_type, w_type])
        }
        Direction::Both => return Err("an inner product has no direction BWD_DW".into()),
        _ => ("ip", [batch, outputs, inputs], [x, turned(w), y], [x_type, w_type, y_type]),
    };
    let gradient = bias.filter(|_| matches!(direction, Direction::Weights { .. }));
    let bias = bias.filter(|_| direction.is_forward()).map(|dtype| (dtype, 2));
    let product = Product { shapes: [vec![m, k], vec![k, n], vec![m, n]], tags, types, bias };
    let mut call = product.call(name, request)?;
    if let Some(dtype) = gradient {
        call.parameter("extras", [Extra::BiasGradientA]);
        call.parameter("extra_dtype", dtype);
        call.output("dbias");
        call.qualify("bias");
    }
    Ok(call)
}

impl Product {
    fn rank(&self) -> usize {
        self.shapes[2].len()
    }

    /// The output's shape, with 1 for each axis outside `mask`.
    fn output_terms(&self, mask: u64, call: &mut Call) -> Vec<Term> {
        let names = BATCH_AXES[..self.rank() - 2].iter().chain(&["m", "n"]);
        let term = |(axis, (name, size)): (usize, (&&'static str, &u64))| match mask >> axis & 1 {
            1 => call.field(name, size),
            _ => Term::one(),
        };
        names.zip(&self.shapes[2]).enumerate().map(term).collect()
    }

    fn call(mut self, name: &str, request: &mut Request) -> Result<Call, String> {
        let rank = self.rank();
        let out = &self.shapes[2];
        let (batch, [m, n, k]) =
            (&out[..rank - 2], [out[rank - 2], out[rank - 1], self.shapes[0][rank - 1]]);
        let mut sizes = joined(&[m, n, k]);
        if !batch.is_empty() {
            sizes += &format!(" batch {}", joined(batch));
        }
        let mut call = Call::new(name, sizes, self.types[0]);
        self.output_terms(u64::MAX, &mut call);
        call.field("k", k);
        call.step("gemm", &["y"]);
        self.add_operand(0, &mut call);
        self.add_operand(1, &mut call);

        let post_ops = request.post_ops()?;
        self.add_quantisation(request, name == "matmul", post_ops.activation.is_some(), &mut call)?;
        if let Some((dtype, mask)) = self.bias {
            let shape = self.output_terms(mask, &mut call);
            call.input("bias", "bias", shape, dtype);
            call.qualify("bias");
        }
        if let Some(addend) = post_ops.addend {
            // Unlike a scale's, a post-op's `per_oc` is axis 1 at any rank.
            let mask = addend.extent.mask(rank, 1);
            let shape = self.output_terms(mask, &mut call);
            let tag = request.read_tag(addend.tag.as_deref(), rank)?;
            let size = |(axis, size): (usize, &u64)| if mask >> axis & 1 == 1 { *size } else { 1 };
            let sizes: Vec<u64> = self.shapes[2].iter().enumerate().map(size).collect();
            let strides = (!tag.is_plain()).then(|| call.field("c_strides", tag.strides(&sizes)));
            call.input("c", "c", shape, addend.dtype.unwrap_or(self.types[2])).strides = strides;
            call.parameter("beta", addend.factor);
            call.qualify("sum");
        }
        if let Some((kind, alpha)) = post_ops.activation {
            call.activation(kind, alpha);
        }
        call.optional_parameter("compute", request.math_mode()?);
        if self.types != [self.types[2]; 3] || self.types[2].size() == 1 {
            call.parameter("out_dtype", self.types[2]);
        }
        if !self.tags[2].is_plain() {
            call.parameter("out_strides", self.tags[2].strides(&self.shapes[2]));
        }
        Ok(call)
    }

    fn is_transposed(&self, which: usize) -> bool {
        let rank = self.rank();
        self.tags[which].order.iter().copied().eq((0..rank - 2).chain([rank - 1, rank - 2]))
    }

    fn add_operand(&self, which: usize, call: &mut Call) {
        let rank = self.rank();
        let shape = &self.shapes[which];
        let tag = &self.tags[which];
        let (name, trans, strides_field, matrix) =
            [("a", "trans_a", "a_strides", ["m", "k"]), ("b", "trans_b", "b_strides", ["k", "n"])]
                [which];
        let own = |axis: usize| match shape[axis] == self.shapes[2][axis] {
            true => Term::Field(BATCH_AXES[axis]),
            false => Term::one(),
        };
        let mut terms: Vec<Term> = (0..rank - 2).map(own).chain(matrix.map(Term::Field)).collect();
        let is_transposed = self.is_transposed(which);
        let mut strides = None;
        if is_transposed {
            terms.swap(rank - 2, rank - 1);
        } else if !tag.is_plain() {
            strides = Some(call.field(strides_field, tag.strides(shape)));
        }
        let tensor = call.input(name, name, terms, self.types[which]);
        (tensor.strides, tensor.is_static) = (strides, which == 1 && tag.is_free && rank == 2);
        if is_transposed {
            call.parameter(trans, true);
        }
    }

    /// With constant weights and nothing after the bias, an inference engine folds the source's
    /// zero point and the destination's scale and zero point into the scale and bias. So does this.
    fn add_quantisation(
        &mut self,
        request: &mut Request,
        is_matmul: bool,
        has_activation: bool,
        call: &mut Call,
    ) -> Result<(), String> {
        let rank = self.rank();
        let columns = 1 << (rank - 1);
        let mask = |numbers: Option<Numbers>| numbers.map(|it| it.extent.mask(rank, rank - 1));
        let [mut source, weights, destination] = request.per_argument("attr-scales")?;
        let [source_zero, weights_zero, destination_zero] =
            request.per_argument("attr-zero-points")?;
        let shapes = &self.shapes;
        let [a, b] = [0, 1]
            .map(|side| (side, self.is_transposed(side)))
            .map(|(side, is_transposed)| Factor { side, shape: &shapes[side], is_transposed });
        let has_blocks = |factor: &Factor, numbers: Option<Numbers>| {
            numbers.is_some_and(|numbers| factor.length(&numbers).is_none())
        };
        let mut after = [destination, destination_zero].into_iter().filter_map(mask);
        if mask(source_zero).is_some_and(|mask| mask != 0 || rank > 2 || has_blocks(&a, source)) {
            return Err("gemm has no zero points of a, and these do not fold into a bias".into());
        } else if after.any(|mask| mask != 0 || has_activation) {
            return Err("gemm has no scale or zero point of its output".into());
        }
        // An inner product's masks count the axes of its weights the other way round.
        let factors = [(&a, source), (&b, weights), (&b, weights_zero)];
        if !is_matmul && factors.into_iter().any(|(factor, numbers)| has_blocks(factor, numbers)) {
            return Err("a scale is one number, or one a row or a column".into());
        }
        if source_zero.is_some() || destination_zero.is_some() {
            let (dtype, mask) = self.bias.unwrap_or((DType::F32, 0));
            self.bias = Some((dtype, mask | source_zero.map_or(0, |_| columns)));
            request.notes.push("the zero points of src and dst are folded into the bias".into());
        }
        if destination.is_some() {
            source = source.or(Some(Numbers::of(Extent::Mask(0))));
            request.notes.push("the scale of dst is folded into that of src".into());
        }
        a.add(source, None, call)?;
        b.add(weights, weights_zero, call)
    }
}
