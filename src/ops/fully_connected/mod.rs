//! out[i, o] = activation(Σ x[i, j]·w[o, j] + bias[o]), where j runs over all the features.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::portable::in_memory_order;
use super::{Data, Input, Op, OpError, Port, Role, Sink, checks, gemm};
use crate::kernel::{Kernels, Limits};
use crate::ops::{Calculator, HostOnly};
use crate::ops::{HardSet, hard};
use crate::primitive::{
    Activation, ActivationKind, Chain, Compute, Gemm, MapFunction, Operand, Primitive, Stage,
};
use crate::tensor::{Fill, HostTensor, TensorDesc};

/// A dense layer: activation(x·wᵀ + bias), with the features of `x` and `w` flattened.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FullyConnected {
    /// `[…, features]`, or images `[N, C, H, W]`.
    x: Input,
    /// `[outputs, features]`, or `[outputs, C, H, W]`. Libraries need the features of `x` and `w`
    /// in one memory order.
    w: Input,
    /// `[outputs]`
    bias: Option<Input>,
    /// The first axis of the features in `x`. By default the last if that has them all, and else 1.
    axis: Option<i64>,
    /// Applied last.
    #[serde(default)]
    activation: ActivationKind,
    /// The parameter of `leaky_relu`, `clipped_relu` and `elu`.
    activation_alpha: Option<f64>,
    /// The least precision of the products and sums, as in gemm.
    compute: Option<Compute>,
}

impl FullyConnected {
    fn features(&self) -> usize {
        self.w.shape[1..].iter().product()
    }

    fn axis(&self) -> usize {
        match self.axis {
            Some(axis) => axis.rem_euclid(self.x.rank() as i64) as usize,
            None if self.w.rank() == 2 && self.x.shape.last() == Some(&self.features()) => {
                self.x.rank() - 1
            }
            None => 1,
        }
    }

    /// The product of tensors that hold the same values as `x` and `w`, if one stride steps through
    /// the features of each.
    fn product(&self, x: &Operand, w: &Operand, out: &Operand) -> Option<Gemm> {
        let axis = self.axis();
        let k = self.features();
        let from =
            |desc: &TensorDesc, first| desc.permuted(&(first..desc.rank()).collect::<Vec<_>>());
        let features = [from(&x.desc, axis), from(&w.desc, 1)];
        let features = match features[0].shape == features[1].shape {
            true => in_memory_order(&features),
            false => features.iter().map(TensorDesc::merged).collect(),
        };
        if k > 0 && features.iter().any(|view| view.rank() > 1) {
            return None;
        }
        let a = TensorDesc {
            dtype: x.desc.dtype,
            shape: [&x.desc.shape[..axis], &[k]].concat(),
            strides: [&x.desc.strides[..axis], &features[0].strides[..1]].concat(),
        };
        let b = TensorDesc {
            dtype: w.desc.dtype,
            shape: vec![k, w.desc.shape[0]],
            strides: vec![features[1].strides[0], w.desc.strides[0]],
        };
        Some(Gemm {
            a: x.viewed_as(a),
            b: w.viewed_as(b.broadcast_to(&[&x.desc.shape[..axis - 1], &b.shape].concat())?),
            bias: self.bias.as_ref().map(|bias| super::elementwise::spread(bias.operand(), out)),
            out: out.clone(),
            c: None,
            scale_a: None,
            scale_b: None,
            alpha: 1.0,
            beta: 0.0,
            activation: Activation::new(self.activation, self.activation_alpha),
            compute: Compute::for_inputs(self.compute, x.desc.dtype, w.desc.dtype),
        })
    }

    /// Packs the inputs that need it, and then multiplies.
    fn repacking(&self, out: &Operand) -> Chain {
        let mut chain = Chain::new(out.buffer..out.buffer + 1);
        let [x, w] = [&self.x, &self.w].map(|input| {
            if input.is_packed() {
                return input.operand().clone();
            }
            let packed = chain.intermediate(TensorDesc::packed(input.dtype, &input.shape));
            chain.map(MapFunction::Activation(Activation::IDENTITY), &[input.operand()], &packed);
            packed
        });
        chain.push(Stage::Gemm(Box::new(
            self.product(&x, &w, out).expect("packed features flatten"),
        )));
        chain
    }

    fn direct(&self, out: &Operand) -> Option<Gemm> {
        self.product(self.x.operand(), self.w.operand(), out)
    }
}

impl Op for FullyConnected {
    fn ports(&mut self) -> Vec<Port<'_>> {
        let ports = [
            Some(Port::new("x", Role::Image, &mut self.x)),
            Some(Port::new("w", Role::Image, &mut self.w)),
            Port::optional("bias", Role::Data, &mut self.bias),
        ];
        ports.into_iter().flatten().collect()
    }

    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        gemm::shapes::check_factors([("x", &self.x), ("w", &self.w)], self.compute)?;
        checks::finite("activation_alpha", self.activation_alpha.unwrap_or(0.0))?;
        if checks::axis("axis", self.axis.unwrap_or(1), &self.x)? == 0 {
            return Err(OpError::new(
                "axis",
                "x needs an axis before its features",
                "choose 1 or more",
            ));
        }
        let (rows, features) = self.x.shape.split_at(self.axis());
        let features = features.iter().product::<usize>();
        let outputs = self.w.shape[0];
        if features != self.features() {
            let cause = format!(
                "x is {:?}, with {features} features, but w is {:?}",
                self.x.shape, self.w.shape
            );
            return Err(OpError::new("w", cause, format!("write it [outputs, {features}]")));
        }
        if let Some(bias) = &self.bias {
            checks::broadcasts("bias", bias, &[outputs], "the outputs")?;
        }
        let dtype = gemm::shapes::usual_dtype(self.x.dtype, self.w.dtype);
        Ok(vec![TensorDesc::packed(dtype, &[rows, &[outputs]].concat())])
    }

    fn flops(&self) -> u64 {
        (2 * self.x.elements() as u64).saturating_mul(self.w.shape[0] as u64)
    }

    fn fill(&self, port: &str) -> Option<Fill> {
        (port == "w").then(|| Fill::weights(self.w.dtype, self.features()))
    }

    fn sizes(&self) -> Vec<(&'static str, usize)> {
        let m = self.x.shape[..self.axis()].iter().product();
        vec![("m", m), ("n", self.w.shape[0]), ("k", self.features())]
    }

    fn hard_data(&self) -> Vec<HardSet> {
        let factors = [self.x.operand(), self.w.operand()];
        let outliers = hard::outliers(factors[0], self.axis()..self.x.rank());
        hard::for_product(factors, outliers, self.activation)
    }

    fn reference(&self, data: &Data, out: &[Operand], sink: &dyn Sink) {
        self.reference_on(&HostOnly, data, out, sink);
    }

    fn reference_on(
        &self,
        calculator: &dyn Calculator,
        data: &Data,
        out: &[Operand],
        sink: &dyn Sink,
    ) {
        if let Some(product) = self.direct(&out[0]) {
            return gemm::reference(&product, calculator, data, sink);
        }
        let packed = |input: &Input| {
            input.operand().viewed_as(TensorDesc::packed(input.dtype, &input.shape))
        };
        let copy = |input: &Input| {
            HostTensor::generate(packed(input).desc, |start, values| {
                data.of(input).read(start, values)
            })
        };
        let x = copy(&self.x);
        let w = copy(&self.w);
        let product = self.product(&packed(&self.x), &packed(&self.w), &out[0]);
        let tensors = [&[&x, &w], &data.0[2..]].concat();
        gemm::reference(
            &product.expect("packed features flatten"),
            calculator,
            &Data(&tensors),
            sink,
        );
    }

    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
        match self.direct(&out[0]) {
            Some(product) => gemm::kernels(&product, limits),
            None => gemm::chain::kernels(&self.repacking(&out[0]), limits),
        }
    }

    fn primitive(&self, out: &[Operand]) -> Option<Primitive> {
        Some(match self.direct(&out[0]) {
            Some(product) => Primitive::Gemm(Box::new(product)),
            None => Primitive::Chain(self.repacking(&out[0])),
        })
    }
}
