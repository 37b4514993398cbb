//! What hipBLASLt and cuBLASLt do to a product before they store it.

use super::{D, Gemm};
use crate::import::call::{Call, Term};
use crate::primitive::ActivationKind::{self, GeluTanh, Identity, Relu, Silu};
use crate::primitive::Extra;
use crate::tensor::DType;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Epilogue {
    pub bias: bool,
    /// Whether each product of a batch has its own bias.
    pub bias_per_batch: bool,
    pub activation: ActivationKind,
    /// The upper bound of a clipped ReLU.
    pub ceiling: Option<f64>,
    /// Whether the value before the activation is stored too.
    pub aux: bool,
    /// Whether the product is multiplied by the activation's derivative, in place of the activation.
    pub derivative: bool,
    /// The type of the value before the activation, where it is not D's.
    pub aux_type: Option<DType>,
    pub bias_gradient: Option<Summed>,
    /// Whether D has a scale.
    pub scaled: bool,
    /// Whether D's largest absolute value is stored too.
    pub amax: bool,
}

/// The matrix whose sums are a bias's gradient.
#[derive(Clone, Copy, PartialEq)]
pub enum Summed {
    A,
    B,
    D,
}

/// The names that follow `EPILOGUE_`.
pub const NAMES: [&str; 22] = [
    "DEFAULT",
    "BIAS",
    "RELU",
    "RELU_BIAS",
    "RELU_AUX",
    "RELU_AUX_BIAS",
    "GELU",
    "GELU_BIAS",
    "GELU_AUX",
    "GELU_AUX_BIAS",
    "DRELU",
    "DRELU_BGRAD",
    "DGELU",
    "DGELU_BGRAD",
    "BGRADA",
    "BGRADB",
    "SWISH_EXT",
    "SWISH_BIAS_EXT",
    "CLAMP_EXT",
    "CLAMP_BIAS_EXT",
    "CLAMP_AUX_EXT",
    "CLAMP_AUX_BIAS_EXT",
];

impl Epilogue {
    /// One of [`NAMES`].
    pub fn named(name: &str) -> Result<Self, String> {
        if !NAMES.contains(&name) {
            return Err("unknown epilogue".into());
        }
        let has = |part| name.split('_').any(|word| word == part);
        if has("CLAMP") {
            return Err("the bounds of its clamp are not recorded".into());
        }
        // Both libraries define GELU by its tanh approximation.
        let activations = [("RELU", Relu), ("GELU", GeluTanh), ("SWISH", Silu)];
        let activation = activations.into_iter().find(|(word, _)| name.contains(word));
        let sums = [("BGRADA", Summed::A), ("BGRADB", Summed::B), ("BGRAD", Summed::D)];
        Ok(Self {
            bias: has("BIAS"),
            activation: activation.map_or(Identity, |(_, kind)| kind),
            aux: has("AUX"),
            derivative: has("DRELU") || has("DGELU"),
            bias_gradient: sums.into_iter().find(|(word, _)| has(word)).map(|(_, summed)| summed),
            ..Self::default()
        })
    }
}

impl Gemm {
    pub(super) fn add_epilogue(&self, call: &mut Call) -> Result<(), String> {
        let epilogue = self.epilogue;
        let per_batch = epilogue.bias_per_batch && self.batch != 1;
        if per_batch && epilogue.bias_gradient.is_some() {
            return Err("gemm has no bias gradient for each product of a batch".into());
        }
        if epilogue.bias {
            let length = Term::Field(if self.row_major { "n" } else { "m" });
            let shape = match per_batch {
                true => vec![call.field("batch_count", self.batch), Term::one(), length],
                false => vec![length],
            };
            call.input("bias", "bias", shape, self.bias_type);
            call.qualify("bias");
        }
        self.add_activation(call);
        let d_type = self.matrices[D].dtype;
        if epilogue.derivative {
            let (shape, strides) = self.describe(D, call)?;
            call.input("gradient_at", "E", shape, epilogue.aux_type.unwrap_or(d_type)).strides =
                strides;
            call.qualify("backward");
        }
        if epilogue.scaled {
            call.input("scale_out", "scale_D", vec![Term::one()], DType::F32);
        }

        // A is the step's `b`, and B is its `a`.
        let sums = epilogue.bias_gradient.map(|summed| match summed {
            Summed::A => (Extra::BiasGradientB, "dbias", "bgrada"),
            Summed::B => (Extra::BiasGradientA, "dbias", "bgradb"),
            Summed::D => (Extra::BiasGradient, "dbias", "bgrad"),
        });
        let aux = epilogue.aux.then_some((Extra::PreActivation, "E", "aux"));
        let amax = epilogue.amax.then_some((Extra::Amax, "amax", "amax"));
        let mut extras = Vec::new();
        for (extra, name, word) in [aux, sums, amax].into_iter().flatten() {
            extras.push(extra);
            call.output(name);
            call.qualify(word);
        }
        if !extras.is_empty() {
            call.parameter("extras", extras);
        }
        let extra_type = sums.map(|_| self.bias_type).or(aux.and(epilogue.aux_type));
        let unusual = extra_type.filter(|dtype| *dtype != d_type || dtype.is_f8());
        call.optional_parameter("extra_dtype", unusual);
        Ok(())
    }

    pub(super) fn add_activation(&self, call: &mut Call) {
        if self.epilogue.activation != Identity {
            call.activation(self.epilogue.activation, self.epilogue.ceiling);
        }
    }

    /// E, the input or output of an epilogue, is always laid out like D.
    pub(super) fn note_aux_layout(&mut self, ld: Option<u64>) {
        let is_used = self.epilogue.aux || self.epilogue.derivative;
        if is_used && ld.is_some_and(|ld| ld.max(self.m) != self.ld(D)) {
            self.notes.push("the auxiliary matrix has D's leading dimension, not its own".into());
        }
    }

    /// A scale of C is one more factor beside beta, so the work is the same without it.
    pub(super) fn note_scale_of_c(&mut self, is_given: bool) {
        if is_given && self.beta != 0.0 {
            self.notes.push("the scale of C is folded into beta".into());
        }
    }
}
