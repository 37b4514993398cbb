//! Owners of oneDNN's objects.

use std::ffi::{CStr, c_char, c_int};
use std::ptr::null_mut;

use super::api::{Api, Argument, Handle, Status, check};
use super::releases;
use crate::backends::{Error, Result, decline};
use crate::tensor::{DType, Layout, TensorDesc};

pub struct Owned {
    pub handle: Handle,
    destroy: unsafe extern "C" fn(Handle) -> Status,
}

impl Owned {
    /// `create` writes a new object of the kind that `destroy` takes.
    pub fn new(
        destroy: unsafe extern "C" fn(Handle) -> Status,
        create: impl FnOnce(*mut Handle) -> Status,
    ) -> Result<Self> {
        let mut handle = null_mut();
        check(create(&mut handle)).map(|()| Self { handle, destroy })
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: the object is of that function's kind, and nothing else owns it.
        unsafe { (self.destroy)(self.handle) };
    }
}

/// A memory descriptor: a type, a shape and an arrangement.
pub struct Format(pub Owned);

/// A primitive descriptor: a problem with the implementation that oneDNN chose for it.
pub struct Chosen(pub Owned);

/// A primitive, ready to run.
pub struct Executable(Owned);

/// A format with its address.
pub struct Memory(Owned);

impl Api {
    pub fn format(&self, desc: &TensorDesc) -> Result<Format> {
        if desc.shape.iter().zip(&desc.strides).any(|(size, stride)| *size > 1 && *stride == 0) {
            return decline("it cannot broadcast this operand");
        }
        // oneDNN knows a layout by all its strides, even those of axes that have one element.
        let dense =
            [Layout::Nchw, Layout::Nhwc].into_iter().find(|layout| desc.has_layout(*layout));
        let dense = dense.map(|layout| TensorDesc::with_layout(desc.dtype, &desc.shape, layout));
        let shape = dims(&desc.shape);
        let dtype = self.type_of(desc)?;
        let strides = dims(&dense.as_ref().unwrap_or(desc).strides).map(|stride| stride.max(1));
        let create = self.calls.dnnl_memory_desc_create_with_strides;
        // SAFETY: both arrays have the length that oneDNN may read.
        self.new_format(|out| unsafe {
            create(out, rank(desc), shape.as_ptr(), dtype, strides.as_ptr())
        })
    }

    /// The type and shape, in whichever arrangement suits the primitive.
    pub fn any_format(&self, desc: &TensorDesc) -> Result<Format> {
        const ANY: c_int = 1;
        let shape = dims(&desc.shape);
        let dtype = self.type_of(desc)?;
        let create = self.calls.dnnl_memory_desc_create_with_tag;
        // SAFETY: the array has the length that oneDNN may read.
        self.new_format(|out| unsafe { create(out, rank(desc), shape.as_ptr(), dtype, ANY) })
    }

    fn type_of(&self, desc: &TensorDesc) -> Result<c_int> {
        match desc.elements() {
            0 => decline("an operand is empty"),
            _ => self.data_type(desc.dtype),
        }
    }

    pub fn data_type(&self, dtype: DType) -> Result<c_int> {
        if dtype.is_f8() || dtype.is_storage_only() {
            releases::check_quantised(self.version)?;
        }
        Ok(match dtype {
            DType::F16 => 1,
            DType::Bf16 => 2,
            DType::F32 => 3,
            DType::I32 => 4,
            DType::I8 => 5,
            DType::U8 => 6,
            DType::F8E5M2 => 9,
            DType::F8E4M3 => 10,
            DType::I4 => 11,
            DType::U4 => 12,
            DType::F8E8M0 => 13,
            DType::F4E2M1 => 14,
            other => return decline(format!("it has no {other} on the CPU")),
        })
    }

    /// The format that a primitive needs in this role, if it has the role.
    pub fn format_for(&self, chosen: &Chosen, role: i32) -> Option<Format> {
        const OF_ARGUMENT: c_int = 255;
        // SAFETY: the descriptor is alive, and keeps the result alive until it has been cloned.
        let own = unsafe {
            (self.calls.dnnl_primitive_desc_query_md)(chosen.0.handle, OF_ARGUMENT, role)
        };
        // SAFETY: likewise.
        let clone = |out| unsafe { (self.calls.dnnl_memory_desc_clone)(out, own) };
        (!own.is_null())
            .then(|| self.new_format(clone).ok())?
            .filter(|format| self.bytes(format) > 0)
    }

    fn new_format(&self, create: impl FnOnce(*mut Handle) -> Status) -> Result<Format> {
        Owned::new(self.calls.dnnl_memory_desc_destroy, create).map(Format)
    }

    pub fn bytes(&self, format: &Format) -> usize {
        // SAFETY: the format is alive.
        unsafe { (self.calls.dnnl_memory_desc_get_size)(format.0.handle) }
    }

    pub fn are_equal(&self, first: &Format, second: &Format) -> bool {
        // SAFETY: both are alive.
        unsafe { (self.calls.dnnl_memory_desc_equal)(first.0.handle, second.0.handle) != 0 }
    }

    pub fn implementation(&self, chosen: &Chosen) -> Result<String> {
        const NAME: c_int = 8;
        let mut name: *const c_char = c"".as_ptr();
        let query = self.calls.dnnl_primitive_desc_query;
        // SAFETY: this query writes a pointer to text that lives as long as the descriptor.
        unsafe {
            check(query(chosen.0.handle, NAME, 0, (&raw mut name).cast()))?;
            Ok(CStr::from_ptr(name).to_string_lossy().into())
        }
    }

    pub fn generate(&self, chosen: &Chosen) -> Result<Executable> {
        // SAFETY: the descriptor is alive, and the primitive copies it.
        let create = |out| unsafe { (self.calls.dnnl_primitive_create)(out, chosen.0.handle) };
        Owned::new(self.calls.dnnl_primitive_destroy, create).map(Executable)
    }

    /// The memory at `address` must hold the format, and outlive the result.
    pub fn memory(&self, format: &Format, address: usize) -> Result<Memory> {
        // SAFETY: the format is alive and is copied. The address is only kept.
        let create = |out| unsafe {
            (self.calls.dnnl_memory_create)(out, format.0.handle, self.engine, address as Handle)
        };
        Owned::new(self.calls.dnnl_memory_destroy, create).map(Memory)
    }

    pub fn execute(&self, executable: &Executable, arguments: &[(i32, Memory)]) -> Result<()> {
        let argument =
            |(role, memory): &(i32, Memory)| Argument { role: *role, memory: memory.0.handle };
        let arguments: Vec<Argument> = arguments.iter().map(argument).collect();
        let execute = self.calls.dnnl_primitive_execute;
        let count = arguments.len() as c_int;
        // SAFETY: all the objects are alive, as are the buffers that they were bound to.
        let outcome = unsafe {
            check(execute(executable.0.handle, self.stream, count, arguments.as_ptr()))
                .and_then(|()| check((self.calls.dnnl_stream_wait)(self.stream)))
        };
        outcome.map_err(|error| Error::Launch(format!("oneDNN could not run the step: {error}")))
    }
}

/// oneDNN's `dims_t`. The spare entries are 1, so a number is a tensor of one element.
pub type Dims = [i64; 12];

pub fn dims(sizes: &[usize]) -> Dims {
    std::array::from_fn(|axis| sizes.get(axis).map_or(1, |size| *size as i64))
}

fn rank(desc: &TensorDesc) -> c_int {
    desc.rank().max(1) as c_int
}
