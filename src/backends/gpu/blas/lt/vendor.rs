//! What each vendor states about its library.

use std::rc::Rc;

use super::{Attributes, Choice, Descriptor, Problem, Scales, Session};
use crate::backends::gpu::Workspace;
use crate::backends::gpu::blas::{Arithmetic, Dialect};
use crate::backends::gpu::column_major::Matrix;
use crate::backends::{Error, Prepared, Request, Result};
use crate::primitive::{Gemm, Primitive, ScaledFactors};
use crate::tensor::DType;

/// Each `String` is the reason why the library declines.
pub trait Vendor: Sized + 'static {
    type Choice: Choice;

    const NAME: &'static str;
    const DIALECT: &'static Dialect;
    const ATTRIBUTES: Attributes;
    /// How many of the heuristic's choices `algo` can take.
    const CANDIDATES: usize;
    const USUAL_WORKSPACE: usize = usize::MAX;
    /// Whether its algorithms are named by numbers of its own.
    const NUMBERS_ALGORITHMS: bool;
    /// Whether a transform is first called into a graph, to learn whether it is declined.
    const REHEARSES: bool;
    const HAS_BLOCK_SCALES: bool = false;

    /// Given by a library that tells it only through a handle.
    fn version(&self) -> Option<String> {
        None
    }

    /// The precisions to ask for, in turn.
    fn arithmetics(gemm: &Gemm) -> Result<Vec<Arithmetic>, String>;

    /// Declines what the heuristic would take and get wrong, or refuse without a reason.
    fn admit(&self, problem: &Problem) -> Result<(), String>;

    /// Where it reads the scales of `a` and of `b`.
    fn block_scales(&self, gemm: &Gemm, factors: &ScaledFactors) -> Result<[Scales; 2]> {
        Scales::of(gemm, factors)
    }

    fn unread_c_type(problem: &Problem) -> DType {
        problem.d.dtype
    }

    /// Sets the epilogue, and whatever else is not among [`Self::ATTRIBUTES`].
    fn describe(&self, problem: &Problem, operation: &Descriptor) -> Result<()>;

    /// Narrows the heuristic's search.
    fn prefer(_problem: &Problem, _preference: &Descriptor) -> Result<()> {
        Ok(())
    }

    fn trusts(&self, _problem: &Problem, _choice: &Self::Choice) -> bool {
        true
    }

    /// What `algo` calls them.
    fn names(&self, choices: &[Self::Choice]) -> Vec<String>;

    /// What to add when the heuristic finds nothing: empty, or a clause after a semicolon.
    fn hint(&self, problem: &Problem) -> &'static str;

    /// The type of a transform's alpha and beta.
    fn transform_scale(&self, inputs: &[Matrix], out: Matrix) -> Result<DType, String>;

    /// Whether it has this primitive beside its products and transforms.
    fn has_extension(_primitive: &Primitive) -> bool {
        false
    }

    fn prepare_extension(_: &Rc<Session<Self>>, _: &Request, _: &Workspace) -> Result<Prepared> {
        Err(Error::Unsupported("it has only products and matrix transforms".into()))
    }
}
