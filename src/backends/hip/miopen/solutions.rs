//! Convolutions in immediate mode, where each solution is compiled before it is called (FFI).

use std::ptr::null_mut;

use super::api::*;
use super::epilogue::Epilogue;
use super::session::Call;
use super::window::described;
use crate::backends::gpu::dnn::{Tensor, Vendor};
use crate::backends::{Method, Prepared, Result};
use crate::primitive::{Conv, ConvPass};
use crate::tensor::Layout;

const KINDS: [(miopenConvAlgorithm_t, &str); 5] = [
    (miopenConvolutionAlgoGEMM, "gemm"),
    (miopenConvolutionAlgoDirect, "direct"),
    (miopenConvolutionAlgoFFT, "fft"),
    (miopenConvolutionAlgoWinograd, "winograd"),
    (miopenConvolutionAlgoImplicitGEMM, "implicit_gemm"),
];

pub struct Solution(miopenConvSolution_t);

/// The one that the library expects to be fastest comes first.
pub fn list(mut call: Call, conv: &Conv) -> Result<Vec<Solution>> {
    let api = call.api;
    let handle = call.session.raw();
    let (count_of, fetch) = match conv.pass {
        ConvPass::Forward => {
            (api.miopenConvolutionForwardGetSolutionCount, api.miopenConvolutionForwardGetSolution)
        }
        ConvPass::BackwardData => (
            api.miopenConvolutionBackwardDataGetSolutionCount,
            api.miopenConvolutionBackwardDataGetSolution,
        ),
        ConvPass::BackwardFilter => (
            api.miopenConvolutionBackwardWeightsGetSolutionCount,
            api.miopenConvolutionBackwardWeightsGetSolution,
        ),
    };
    let tensors = tensors(&mut call, conv)?;
    let window = described(api, conv)?;
    let [a, b, out] = tensors.each_ref().map(Tensor::raw);
    let mut count = 0;
    // SAFETY: the descriptors are alive, and it writes one count.
    api.check(unsafe { count_of(handle, a, b, window.raw(), out, &mut count) })?;
    let mut found = vec![miopenConvSolution_t::default(); count];
    if count > 0 {
        // SAFETY: likewise, and it writes no more solutions than the list has room for.
        api.check(unsafe {
            fetch(handle, a, b, window.raw(), out, found.len(), &mut count, found.as_mut_ptr())
        })?;
    }
    Ok(found.into_iter().take(count).map(Solution).collect())
}

/// In the order that all the calls of a pass take them: two factors, then the result.
fn tensors(call: &mut Call, conv: &Conv) -> Result<[Tensor; 3]> {
    let x = call.tensor(&conv.x)?;
    let w = call.tensor(&conv.w)?;
    let y = call.tensor(&conv.y)?;
    Ok(match conv.pass {
        ConvPass::Forward => [w, x, y],
        ConvPass::BackwardData => [y, w, x],
        ConvPass::BackwardFilter => [y, x, w],
    })
}

impl Solution {
    /// Its kind, and the number by which `MIOpenDriver -S` knows it.
    pub fn name(&self) -> String {
        let known = KINDS.iter().find(|(kind, _)| *kind == self.0.algorithm);
        format!("{}_{}", known.map_or("solution", |(_, name)| name), self.0.solution_id)
    }

    pub fn calls_rocblas(&self) -> bool {
        self.0.algorithm == miopenConvolutionAlgoGEMM
    }

    /// The library does not tell a Winograd solution's tile. One kernel alone has a side of 4. Those
    /// that transform into the workspace have larger ones, above all for a filter's gradient.
    fn method(&self, pass: ConvPass) -> Method {
        let tile = match (self.0.workspace_size, pass) {
            (0, _) => 4,
            (_, ConvPass::BackwardFilter) => 9,
            _ => 6,
        };
        match self.0.algorithm {
            kind if kind == miopenConvolutionAlgoWinograd => Method::Winograd { tile },
            kind if kind == miopenConvolutionAlgoFFT => Method::Fft,
            _ => Method::Direct,
        }
    }

    pub fn prepare(&self, mut call: Call, conv: &Conv, layout: Layout) -> Result<Prepared> {
        let api = call.api;
        let id = self.0.solution_id;
        let bytes = self.0.workspace_size;
        let (compile, run) = match conv.pass {
            ConvPass::Forward => {
                (api.miopenConvolutionForwardCompileSolution, api.miopenConvolutionForwardImmediate)
            }
            ConvPass::BackwardData => (
                api.miopenConvolutionBackwardDataCompileSolution,
                api.miopenConvolutionBackwardDataImmediate,
            ),
            ConvPass::BackwardFilter => (
                api.miopenConvolutionBackwardWeightsCompileSolution,
                api.miopenConvolutionBackwardWeightsImmediate,
            ),
        };
        let epilogue = Epilogue::new(&mut call, conv, layout)?;
        let [a, b, out] = tensors(&mut call, conv)?;
        let window = described(api, conv)?;
        (call.workspace, call.method) = (bytes, self.method(conv.pass));
        // Compiling takes seconds, so what would be declined afterwards is declined now.
        call.reserved_workspace()?;
        // SAFETY: the descriptors are alive.
        api.check(unsafe {
            compile(call.session.raw(), a.raw(), b.raw(), window.raw(), out.raw(), id)
        })?;
        let prepared = call.finish(move |at| {
            // It asserts that a workspace of no bytes has no address.
            let workspace = if bytes == 0 { null_mut() } else { at.workspace };
            // SAFETY: the closure owns the descriptors, and each buffer holds the tensor described.
            let status = unsafe {
                run(
                    at.handle,
                    a.raw(),
                    at.of(&a),
                    b.raw(),
                    at.of(&b),
                    window.raw(),
                    out.raw(),
                    at.of(&out),
                    workspace,
                    bytes,
                    id,
                )
            };
            if status == miopenStatusSuccess { epilogue.follow(api, at) } else { status }
        })?;
        Ok(Prepared { algo: Some(self.name()), ..prepared })
    }
}
