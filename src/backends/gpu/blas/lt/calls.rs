//! The functions that both libraries have with one signature, and the objects they make (FFI).

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

use crate::backends::Result;
use crate::backends::gpu::Handle;
use crate::backends::gpu::blas::{Code, Dialect};
use crate::backends::gpu::ffi::{Address, Destroy, Factor, Status};

type Create = unsafe extern "C" fn(*mut Handle) -> Status;

/// One result of the heuristic, as the library lays it out.
pub trait Choice: Copy + 'static {
    type Algorithm;
    const BLANK: Self;

    fn algorithm(&self) -> &Self::Algorithm;
    fn workspace(&self) -> usize;
    fn is_usable(&self) -> bool;
    fn is_same(&self, other: &Self) -> bool;
}

#[rustfmt::skip]
pub struct Calls<C: Choice> {
    pub create: Create,
    pub destroy: Destroy,
    pub create_layout: unsafe extern "C" fn(*mut Handle, Code, u64, u64, i64) -> Status,
    pub layout: Kind,
    pub create_operation: unsafe extern "C" fn(*mut Handle, Code, Code) -> Status,
    pub operation: Kind,
    pub create_preference: Create,
    pub preference: Kind,
    pub create_transform: unsafe extern "C" fn(*mut Handle, Code) -> Status,
    pub transform: Kind,
    pub heuristic: unsafe extern "C" fn(
        Handle, Handle, Handle, Handle, Handle, Handle, Handle, c_int, *mut C, *mut c_int,
    ) -> Status,
    pub run_matmul: unsafe extern "C" fn(
        Handle, Handle, Factor, Address, Handle, Address, Handle, Factor, Address, Handle,
        Address, Handle, *const C::Algorithm, Address, usize, Handle,
    ) -> Status,
    pub run_transform: unsafe extern "C" fn(
        Handle, Handle, Factor, Address, Handle, Factor, Address, Handle, Address, Handle, Handle,
    ) -> Status,
}

/// The functions of one kind of descriptor.
#[derive(Clone, Copy)]
pub struct Kind {
    pub set: unsafe extern "C" fn(Handle, Code, *const c_void, usize) -> Status,
    pub destroy: Destroy,
}

/// The attributes that mean the same to both libraries.
pub struct Attributes {
    pub batch_count: Code,
    pub batch_stride: Code,
    /// Of A and of B.
    pub matmul_transposes: [Code; 2],
    pub transform_transposes: [Code; 2],
    pub bias: Code,
    pub aux: Code,
    pub aux_leading: Code,
    pub aux_batch_stride: Code,
    /// Of A and of B.
    pub scales: [Code; 2],
    pub scale_out: Code,
    pub amax: Code,
    pub workspace_limit: Code,
}

pub struct Descriptor {
    pub handle: Handle,
    kind: Kind,
    dialect: &'static Dialect,
}

impl Descriptor {
    /// # Safety
    /// `kind` suits the handle that `create` stores.
    pub unsafe fn new(
        dialect: &'static Dialect,
        kind: Kind,
        create: impl FnOnce(*mut Handle) -> Status,
    ) -> Result<Self> {
        let mut handle = null_mut();
        dialect.check(create(&mut handle)).map(|()| Self { handle, kind, dialect })
    }

    /// The value must have the attribute's own type.
    pub fn set<T: Copy>(&self, attribute: Code, value: T) -> Result<()> {
        let bytes = (&raw const value).cast();
        // SAFETY: `new` pairs the function with the handle, and it is told the value's size.
        self.dialect
            .check(unsafe { (self.kind.set)(self.handle, attribute, bytes, size_of::<T>()) })
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        // SAFETY: `new` pairs the two, and queued work keeps nothing of a descriptor.
        unsafe { (self.kind.destroy)(self.handle) };
    }
}
