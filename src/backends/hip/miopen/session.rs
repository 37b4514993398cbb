//! Loads and starts MIOpen, describes tensors to it, and turns its statuses into errors (FFI).

use std::ffi::{CStr, c_int};
use std::rc::Rc;
use std::sync::OnceLock;

use super::api::*;
use crate::backends::discovery::SharedLibrary;
use crate::backends::gpu::dnn::{self, Object, Vendor, ints};
use crate::backends::gpu::ffi::Status;
use crate::backends::gpu::{Runtime, Workspace};
use crate::backends::hip::kernel_files::KernelFiles;
use crate::backends::hip::rocm::Component;
use crate::backends::hip::runtime::Context;
use crate::backends::{Error, Result, decline};
use crate::tensor::{DType, TensorDesc};

const COMPONENT: Component =
    Component { title: "MIOpen", stem: "MIOpen", sonames: [1, 1], package: "miopen-hip" };

/// Statuses by which it declines. The last is also what most of its checks of arguments give.
const REFUSALS: [Status; 5] = [
    miopenStatusInvalidValue,
    miopenStatusBadParm,
    miopenStatusNotImplemented,
    miopenStatusUnsupportedOp,
    miopenStatusUnknownError,
];

pub type Session = dnn::Session<Api>;
pub type Call<'a> = dnn::Call<'a, Api>;

pub struct Loaded {
    pub library: SharedLibrary,
    pub version: [usize; 3],
    api: Api,
}

static LOADED: OnceLock<Result<Loaded>> = OnceLock::new();

impl Loaded {
    pub fn get() -> Result<&'static Self> {
        LOADED.get_or_init(|| COMPONENT.load(Self::of)).as_ref().map_err(Error::clone)
    }

    fn of(library: SharedLibrary) -> Result<Self, String> {
        let api = Api::of(&library)?;
        let mut version = [0; 3];
        let [major, minor, patch] = &mut version;
        // SAFETY: it writes three numbers and needs no GPU.
        unsafe { (api.miopenGetVersion)(major, minor, patch) };
        Ok(Self { library, version, api })
    }
}

pub fn start(context: Rc<Context>, workspace: Rc<Workspace>) -> Result<Session> {
    let Loaded { api, library, .. } = Loaded::get()?;
    // SAFETY: the functions are those of a library handle, and the session keeps the stream.
    let handle = unsafe {
        let create = |out| (api.miopenCreateWithStream)(out, context.stream());
        Object::new(api, create, api.miopenDestroy)
    };
    let handle = handle.map_err(|error| match error {
        Error::OutOfMemory(_) => error,
        _ => {
            Error::Unavailable("MIOpen does not start; MIOPEN_LOG_LEVEL=5 makes it say why".into())
        }
    })?;
    let rocblas = KernelFiles::of_rocblas(library.path()).check_products(context.architecture());
    let mut session = Session::new(api, handle, context, workspace);
    session.blas = rocblas.or_else(|reason| decline(format!("it calls rocBLAS, and {reason}")));
    Ok(session)
}

pub fn data_type(dtype: DType) -> Result<miopenDataType_t> {
    match dtype {
        DType::F32 => Ok(miopenFloat),
        DType::F16 => Ok(miopenHalf),
        DType::Bf16 => Ok(miopenBFloat16),
        _ => decline(format!("it takes f16, bf16 and f32 here, not {dtype}")),
    }
}

/// Makes the calls in turn, up to the first that fails.
pub fn in_turn(statuses: impl IntoIterator<Item = Status>) -> Status {
    statuses
        .into_iter()
        .find(|&status| status != miopenStatusSuccess)
        .unwrap_or(miopenStatusSuccess)
}

impl Vendor for Api {
    const COMPILES_AT_FIRST_CALL: bool = true;

    fn check(&self, status: Status) -> Result<()> {
        if status == miopenStatusSuccess {
            return Ok(());
        }
        // SAFETY: any number gives a static string.
        let name = unsafe { CStr::from_ptr((self.miopenGetErrorString)(status)) }.to_string_lossy();
        Err(if REFUSALS.contains(&status) {
            Error::Unsupported(format!("it does not take this problem ({name})"))
        } else if status == miopenStatusAllocFailed {
            Error::OutOfMemory("MIOpen ran out of memory".into())
        } else {
            Error::Launch(format!("MIOpen failed ({name})"))
        })
    }

    fn describe(&self, tensor: &TensorDesc) -> Result<Object> {
        let dtype = data_type(tensor.dtype)?;
        let shape = ints(tensor.shape.clone())?;
        let strides = ints(tensor.strides.clone())?;
        // SAFETY: the functions are those of a tensor, and both lists have the length given.
        unsafe {
            let create = |out| (self.miopenCreateTensorDescriptor)(out);
            let object = Object::new(self, create, self.miopenDestroyTensorDescriptor)?;
            let set = self.miopenSetTensorDescriptor;
            let rank = shape.len() as c_int;
            self.check(set(object.raw(), dtype, rank, shape.as_ptr(), strides.as_ptr()))?;
            Ok(object)
        }
    }
}
