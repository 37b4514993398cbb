//! What every library provides.

use super::{Program, Result};
use crate::primitive::Primitive;

pub struct Request<'a> {
    pub primitive: &'a Primitive,
    /// The most workspace that the library may use, in bytes.
    pub workspace: usize,
}

pub struct Prepared {
    pub program: Box<dyn Program>,
    /// The library's name for the algorithm that it chose.
    pub algo: Option<String>,
    /// Bytes of workspace in use. The library owns them.
    pub workspace: usize,
}

pub trait Library {
    /// The name that `impl` uses. The CPU's own library is `builtin`; all others are vendors'.
    fn name(&self) -> &'static str;

    /// Whether it has anything for this kind of primitive, whatever the sizes and types.
    /// Answers without loading the library.
    fn implements(&self, primitive: &Primitive) -> bool;

    /// Declines with `Unsupported` or `Unavailable` and the reason. Does the whole problem as
    /// stated inside its launches: no conversion or change of layout happens outside the time.
    fn prepare(&self, request: &Request) -> Result<Prepared>;
}
