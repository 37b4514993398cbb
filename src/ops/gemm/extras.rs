//! The keys of gemm that go past a plain product: a scaled output, a gradient and further outputs.

use super::Gemm;
use crate::ops::{OpError, checks, elementwise};
use crate::primitive::{ActivationKind, Compute, Extra, FusedGemm, Operand};
use crate::tensor::{DType, TensorDesc};

impl Gemm {
    /// The first key that makes the product a fused one.
    fn fused_key(&self) -> Option<&'static str> {
        let keys = [
            ("scale_out", self.scale_out.is_some()),
            ("gradient_at", self.gradient_at.is_some()),
            ("extras", !self.extras.is_empty()),
        ];
        keys.into_iter().find(|(_, given)| *given).map(|(key, _)| key)
    }

    pub(super) fn fused(&self, out: &[Operand]) -> Option<FusedGemm> {
        self.fused_key().map(|_| FusedGemm {
            gemm: self.lowered(&out[0]),
            scale_out: self
                .scale_out
                .as_ref()
                .map(|scale| elementwise::spread(scale.operand(), &out[0])),
            gradient_at: self
                .gradient_at
                .as_ref()
                .map(|at| elementwise::spread(at.operand(), &out[0])),
            extras: self.extras.iter().copied().zip(out[1..].iter().cloned()).collect(),
        })
    }

    pub(super) fn extra_outputs(&self, out: &TensorDesc) -> Result<Vec<TensorDesc>, OpError> {
        self.check_fused_keys(out)?;
        let usual =
            if out.dtype.is_float() && !out.dtype.is_f8() { out.dtype } else { DType::Bf16 };
        let [m, n, _] = self.mnk();
        let dtype = self.extra_dtype.unwrap_or(usual);
        let vector =
            |size| TensorDesc::packed(dtype, &[&out.shape[..out.rank() - 2], &[size]].concat());
        let describe = |extra: &Extra| match extra {
            Extra::PreActivation => TensorDesc { dtype, ..out.clone() },
            Extra::Amax if self.compute() == Compute::F64 => TensorDesc::packed(DType::F64, &[]),
            Extra::Amax => TensorDesc::packed(DType::F32, &[]),
            Extra::BiasGradient | Extra::BiasGradientB => vector(n),
            Extra::RowBiasGradient | Extra::BiasGradientA => vector(m),
        };
        Ok(self.extras.iter().map(describe).collect())
    }

    fn check_fused_keys(&self, out: &TensorDesc) -> Result<(), OpError> {
        let batch = &out.shape[..out.rank() - 2];
        if let Some(key) = self.fused_key().filter(|_| self.scaling().lowered(batch).is_some()) {
            let cause = format!("{key} does not go with scales for blocks or 4-bit types");
            return Err(OpError::new(key, cause, "give it a step of its own"));
        }
        if let Some(key) =
            self.fused_key().filter(|_| !self.a.dtype.is_float() || !self.b.dtype.is_float())
        {
            let cause = format!(
                "{key} needs floating inputs: a is {}, b is {}",
                self.a.dtype, self.b.dtype
            );
            return Err(OpError::new(key, cause, "use alpha to scale, or a step of its own"));
        }
        if let Some(scale) =
            self.scale_out.as_ref().filter(|scale| scale.elements() != 1 || scale.rank() > 2)
        {
            return Err(OpError::new(
                "scale_out",
                format!("scale_out is {:?}", scale.shape),
                "give one number",
            ));
        }
        if let Some(at) = &self.gradient_at {
            checks::broadcasts("gradient_at", at, &out.shape, "the output")?;
            if self.activation == ActivationKind::Identity {
                let remedy = "name it, as in activation: gelu_tanh";
                return Err(OpError::new(
                    "gradient_at",
                    "there is no activation to take the slope of",
                    remedy,
                ));
            }
        }
        if (0..self.extras.len()).any(|index| self.extras[..index].contains(&self.extras[index])) {
            return Err(OpError::new("extras", "an output is listed twice", "list each once"));
        }
        if self.extra_dtype.is_some_and(|dtype| !dtype.is_float()) {
            return Err(OpError::new(
                "extra_dtype",
                "the further outputs are real numbers",
                "choose a floating type",
            ));
        }
        Ok(())
    }
}
