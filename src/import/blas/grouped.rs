//! Grouped products that differ only in n, as the experts of a mixture do.

use super::epilogue::Epilogue;
use super::{A, B, Gemm};
use crate::import::call::{Call, Term};

impl Gemm {
    /// `sizes` holds each group's n, and `self.n` is their sum. Each group has its own A.
    pub(super) fn grouped_call(self, sizes: Vec<u64>) -> Result<Call, String> {
        let Epilogue { bias, activation, .. } = self.epilogue;
        if self.epilogue != (Epilogue { bias, activation, ..Epilogue::default() })
            || (self.batch, self.beta) != (1, 0.0)
            || self.matrices.iter().any(|matrix| matrix.scale.is_some())
        {
            return Err("grouped_gemm takes a bias and an activation, and no more".into());
        }
        let mut call = self.start("grouped_gemm");
        call.qualify("grouped");
        call.problem.sizes += &format!(" in {}", sizes.len());
        let groups = call.field("groups", sizes.len());
        let [a, b] = [A, B].map(|which| self.axes(which).map(|(name, _)| Term::Field(name)));
        call.input("a", "B", b.to_vec(), self.matrices[B].dtype);
        let each_a = Vec::from_iter([groups.clone()].into_iter().chain(a));
        call.input("b", "A", each_a, self.matrices[A].dtype);
        call.parameter("sizes", sizes);
        self.add_parameters(&mut call)?;
        if bias {
            call.input("bias", "bias", vec![groups, Term::Field("m")], self.bias_type);
            call.qualify("bias");
        }
        self.add_activation(&mut call);
        if self.matrices[B].transposed {
            call.notes.push("the groups' B lie side by side, with one leading dimension".into());
        }
        Ok(call)
    }
}
