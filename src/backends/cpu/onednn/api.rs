//! oneDNN's C interface (FFI). The values are those of its 3.x headers.

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::path::PathBuf;
use std::ptr::null_mut;

use self::source::Library;
#[cfg(feature = "onednn-static")]
use super::linked::{self as source, functions};
#[cfg(not(feature = "onednn-static"))]
use super::loaded::{self as source, functions};
use crate::backends::{Error, Result, decline};

pub type Handle = *mut c_void;
type Out = *mut Handle;
type Dims = *const i64;
pub type Status = c_int;

pub const TRAINING: c_int = 64;
pub const INFERENCE: c_int = 96;

/// The roles of a primitive's arguments.
pub mod role {
    pub const SOURCE: i32 = 1;
    pub const SECOND_SOURCE: i32 = 2;
    pub const RESULT: i32 = 17;
    pub const WEIGHTS: i32 = 33;
    pub const BIAS: i32 = 41;
    pub const MEAN: i32 = 49;
    pub const VARIANCE: i32 = 50;
    pub const SCALE: i32 = 51;
    pub const SHIFT: i32 = 52;
    pub const SCRATCHPAD: i32 = 80;
    pub const SOURCE_GRADIENT: i32 = 129;
    pub const RESULT_GRADIENT: i32 = 145;
    pub const WEIGHTS_GRADIENT: i32 = 161;
    /// These two are joined to a factor's role.
    pub const SCALES: i32 = 4096;
    pub const ZERO_POINTS: i32 = 8192;
}

#[repr(C)]
pub struct Argument {
    pub role: c_int,
    pub memory: Handle,
}

#[repr(C)]
struct Version {
    numbers: [c_int; 3],
    hash: *const c_char,
    runtimes: [c_uint; 2],
}

functions! {
    struct Identity {
        fn dnnl_version() -> *const Version;
    }
}

functions! {
    struct OpenMp {
        fn omp_set_num_threads(c_int) -> ();
    }
}

functions! {
    pub struct Quantising {
        fn dnnl_primitive_attr_set_scales(Handle, c_int, c_int, c_int, Dims, c_int) -> Status;
        fn dnnl_primitive_attr_set_zero_points(Handle, c_int, c_int, c_int, Dims, c_int) -> Status;
        fn dnnl_primitive_attr_set_fpmath_mode_v2(Handle, c_int, c_int) -> Status;
    }
}

functions! {
    pub struct Functions {
        fn dnnl_engine_create(Out, c_int, usize) -> Status;
        fn dnnl_stream_create(Out, Handle, c_uint) -> Status;
        fn dnnl_stream_wait(Handle) -> Status;
        fn dnnl_memory_desc_create_with_strides(Out, c_int, Dims, c_int, Dims) -> Status;
        fn dnnl_memory_desc_create_with_tag(Out, c_int, Dims, c_int, c_int) -> Status;
        fn dnnl_memory_desc_clone(Out, Handle) -> Status;
        fn dnnl_memory_desc_equal(Handle, Handle) -> c_int;
        fn dnnl_memory_desc_get_size(Handle) -> usize;
        fn dnnl_memory_desc_destroy(Handle) -> Status;
        fn dnnl_memory_create(Out, Handle, Handle, *mut c_void) -> Status;
        fn dnnl_memory_destroy(Handle) -> Status;
        fn dnnl_primitive_attr_create(Out) -> Status;
        fn dnnl_primitive_attr_set_fpmath_mode(Handle, c_int) -> Status;
        fn dnnl_primitive_attr_set_scratchpad_mode(Handle, c_int) -> Status;
        fn dnnl_primitive_attr_set_post_ops(Handle, Handle) -> Status;
        fn dnnl_primitive_attr_destroy(Handle) -> Status;
        fn dnnl_post_ops_create(Out) -> Status;
        fn dnnl_post_ops_append_eltwise(Handle, c_int, f32, f32) -> Status;
        fn dnnl_post_ops_append_binary(Handle, c_int, Handle) -> Status;
        fn dnnl_post_ops_destroy(Handle) -> Status;
        fn dnnl_primitive_desc_query(Handle, c_int, c_int, *mut c_void) -> Status;
        fn dnnl_primitive_desc_query_md(Handle, c_int, c_int) -> Handle;
        fn dnnl_primitive_desc_destroy(Handle) -> Status;
        fn dnnl_primitive_create(Out, Handle) -> Status;
        fn dnnl_primitive_execute(Handle, Handle, c_int, *const Argument) -> Status;
        fn dnnl_primitive_destroy(Handle) -> Status;

        fn dnnl_reorder_primitive_desc_create(Out, Handle, Handle, Handle, Handle, Handle) -> Status;
        fn dnnl_matmul_primitive_desc_create(Out, Handle, Handle, Handle, Handle, Handle, Handle) -> Status;
        fn dnnl_binary_primitive_desc_create(Out, Handle, c_int, Handle, Handle, Handle, Handle) -> Status;
        fn dnnl_eltwise_forward_primitive_desc_create(
            Out, Handle, c_int, c_int, Handle, Handle, f32, f32, Handle,
        ) -> Status;
        fn dnnl_softmax_forward_primitive_desc_create(
            Out, Handle, c_int, c_int, Handle, Handle, c_int, Handle,
        ) -> Status;
        fn dnnl_layer_normalization_forward_primitive_desc_create(
            Out, Handle, c_int, Handle, Handle, Handle, f32, c_uint, Handle,
        ) -> Status;
        fn dnnl_batch_normalization_forward_primitive_desc_create(
            Out, Handle, c_int, Handle, Handle, f32, c_uint, Handle,
        ) -> Status;
        fn dnnl_lrn_forward_primitive_desc_create(
            Out, Handle, c_int, c_int, Handle, Handle, i64, f32, f32, f32, Handle,
        ) -> Status;
        fn dnnl_pooling_forward_primitive_desc_create(
            Out, Handle, c_int, c_int, Handle, Handle, Dims, Dims, Dims, Dims, Dims, Handle,
        ) -> Status;
        fn dnnl_convolution_forward_primitive_desc_create(
            Out, Handle, c_int, c_int, Handle, Handle, Handle, Handle, Dims, Dims, Dims, Dims, Handle,
        ) -> Status;
        fn dnnl_deconvolution_forward_primitive_desc_create(
            Out, Handle, c_int, c_int, Handle, Handle, Handle, Handle, Dims, Dims, Dims, Dims, Handle,
        ) -> Status;
        fn dnnl_convolution_backward_data_primitive_desc_create(
            Out, Handle, c_int, Handle, Handle, Handle, Dims, Dims, Dims, Dims, Handle, Handle,
        ) -> Status;
        fn dnnl_convolution_backward_weights_primitive_desc_create(
            Out, Handle, c_int, Handle, Handle, Handle, Handle, Dims, Dims, Dims, Dims, Handle, Handle,
        ) -> Status;
    }
}

/// The loaded library with its engine and stream, which last as long as the process.
pub struct Api {
    pub calls: Functions,
    /// From version 3.4.
    pub quantising: Option<Quantising>,
    pub engine: Handle,
    pub stream: Handle,
    pub version: [c_int; 3],
    pub path: PathBuf,
    set_threads: Option<unsafe extern "C" fn(c_int)>,
}

impl Api {
    pub fn load() -> Result<Self> {
        source::load(Self::of)
    }

    fn of(library: Library) -> Result<Self, String> {
        const CPU: c_int = 1;
        const IN_ORDER: c_uint = 1;
        // SAFETY: it points to a constant, whose first fields every version has.
        let version = unsafe { (*(Identity::of(&library)?.dnnl_version)()).numbers };
        if version[0] != 3 {
            let [major, minor, _] = version;
            return Err(format!("is version {major}.{minor}, which has another interface"));
        }
        let calls = Functions::of(&library)?;
        let mut engine = null_mut();
        let mut stream = null_mut();
        // SAFETY: both calls only write their first argument.
        let started = unsafe {
            (calls.dnnl_engine_create)(&mut engine, CPU, 0) == 0
                && (calls.dnnl_stream_create)(&mut stream, engine, IN_ORDER) == 0
        };
        if !started {
            return Err("has no engine for the CPU".into());
        }
        let set_threads = OpenMp::of(&library).ok().map(|open_mp| open_mp.omp_set_num_threads);
        let quantising = Quantising::of(&library).ok();
        let path = library.path().into();
        Ok(Self { calls, quantising, engine, stream, version, path, set_threads })
    }

    /// Whether it worked: only a build on OpenMP can be told.
    pub fn set_threads(&self, count: usize) -> bool {
        // SAFETY: any positive number is valid.
        self.set_threads.map(|set| unsafe { set(count as c_int) }).is_some()
    }
}

pub fn check(status: Status) -> Result<()> {
    match status {
        0 => Ok(()),
        1 => Err(Error::OutOfMemory("oneDNN ran out of memory; use smaller sizes".into())),
        2 => decline("it does not accept these sizes, strides or types"),
        3 => decline("it has no code for these types and strides on this processor"),
        _ => Err(Error::Launch(format!("oneDNN failed with status {status}"))),
    }
}
