//! What every library provides.

use super::{Program, Result};
use crate::primitive::Primitive;

pub struct Request<'a> {
    pub primitive: &'a Primitive,
    /// The most workspace that the library may use, in bytes.
    pub workspace: usize,
    /// One of the names from [`Library::algorithms`]; `None` for the library's own first choice.
    pub algo: Option<&'a str>,
    /// The buffers that a library may repack once, in `bind`, outside the time.
    pub static_buffers: &'a [usize],
}

impl<'a> Request<'a> {
    pub fn new(primitive: &'a Primitive, workspace: usize) -> Self {
        Self { primitive, workspace, algo: None, static_buffers: &[] }
    }
}

pub struct Prepared {
    pub program: Box<dyn Program>,
    /// The library's name for the algorithm that it chose.
    pub algo: Option<String>,
    /// Bytes of workspace in use. The library owns them.
    pub workspace: usize,
    /// Why the algorithm that the library expects to be fastest does not run.
    pub passed_over: Option<String>,
}

pub trait Library {
    /// The name that `impl` uses. The CPU's own library is `builtin`; all others are vendors'.
    fn name(&self) -> &'static str;

    /// Given by a library that is loaded too late to be listed with its device.
    fn version(&self) -> Option<String> {
        None
    }

    /// The most workspace that does it good, for a spec that states no limit.
    fn usual_workspace(&self) -> usize {
        usize::MAX
    }

    /// Whether it takes up the offer of [`Request::static_buffers`].
    fn repacks(&self) -> bool {
        false
    }

    /// Whether it has anything for this kind of primitive, whatever the sizes and types.
    /// Answers without loading the library.
    fn implements(&self, primitive: &Primitive) -> bool;

    /// Whether benchmarks have shown `builtin` to be the faster, so that `auto` takes that.
    fn is_slower_than_builtin(&self, _primitive: &Primitive) -> bool {
        false
    }

    /// Declines with `Unsupported` or `Unavailable` and the reason. Does the whole problem as
    /// stated inside its launches: no conversion or change of layout happens outside the time.
    fn prepare(&self, request: &Request) -> Result<Prepared>;

    /// The names that `algo` can take for this problem: distinct, the same in every process, and
    /// with the library's own first choice first. `prepare` may still decline one, with the reason.
    /// Empty where the library offers no choice.
    fn algorithms(&self, _request: &Request) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// The name for `algo: N`, where the library numbers its algorithms itself. Elsewhere N is a
    /// position in [`Self::algorithms`].
    fn numbered_algorithm(&self, _number: usize) -> Option<String> {
        None
    }
}
