//! The runtime's C interface, which is the same in ROCm 6 and 7.

use std::ffi::{c_char, c_int, c_uint, c_void};

use crate::backends::gpu::Handle;
use crate::backends::hip::abi::bindings;

bindings! {
    file "runtime" includes ["hip/hip_runtime_api.h"];

    enum hipError_t {
        hipSuccess = 0,
        hipErrorOutOfMemory = 2,
        hipErrorNoDevice = 100,
        hipErrorECCNotCorrectable = 214,
        hipErrorIllegalAddress = 700,
        hipErrorLaunchTimeOut = 702,
        hipErrorAssert = 710,
        hipErrorLaunchFailure = 719,
        hipErrorUnknown = 999,
    }
    enum hipMemcpyKind { hipMemcpyDefault = 4 }
    enum hipStreamCaptureMode { hipStreamCaptureModeThreadLocal = 1 }
    enum hipFunction_attribute { HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 0 }
    constants c_uint {
        hipStreamNonBlocking = 1,
        hipHostMallocMapped = 2,
        hipHostMallocCoherent = 0x4000_0000,
        hipEventDisableSystemFence = 0x2000_0000,
    }

    struct hipDeviceProp_tR0600 {
        name: [c_char; 256],
        _identifiers: [u8; 32],
        totalGlobalMem: usize,
        sharedMemPerBlock: usize,
        _registers: [u8; 16],
        maxThreadsPerBlock: c_int,
        maxThreadsDim: [c_int; 3],
        maxGridSize: [c_int; 3],
        _clock: [u8; 40],
        multiProcessorCount: c_int,
        _textures: [u8; 224],
        l2CacheSize: c_int,
        _features: [u8; 540],
        gcnArchName: [c_char; 256],
        _rest: [u8; 56],
    }

    functions Api {
        fn hipGetDevicePropertiesR0600(*mut hipDeviceProp_tR0600, c_int) -> hipError_t;
        fn hipRuntimeGetVersion(*mut c_int) -> hipError_t;
        fn hipGetErrorName(hipError_t) -> *const c_char;
        fn hipGetErrorString(hipError_t) -> *const c_char;
        fn hipGetLastError() -> hipError_t;
        fn hipGetDeviceCount(*mut c_int) -> hipError_t;
        fn hipSetDevice(c_int) -> hipError_t;
        fn hipStreamCreateWithFlags(*mut Handle, c_uint) -> hipError_t;
        fn hipStreamDestroy(Handle) -> hipError_t;
        fn hipStreamSynchronize(Handle) -> hipError_t;
        fn hipMemGetInfo(*mut usize, *mut usize) -> hipError_t;
        fn hipMalloc(*mut *mut c_void, usize) -> hipError_t;
        fn hipFree(*mut c_void) -> hipError_t;
        fn hipHostMalloc(*mut *mut c_void, usize, c_uint) -> hipError_t;
        fn hipHostGetDevicePointer(*mut *mut c_void, *mut c_void, c_uint) -> hipError_t;
        fn hipHostFree(*mut c_void) -> hipError_t;
        fn hipMemcpyAsync(*mut c_void, *const c_void, usize, hipMemcpyKind, Handle) -> hipError_t;
        fn hipMemsetAsync(*mut c_void, c_int, usize, Handle) -> hipError_t;
        fn hipModuleLoadData(*mut Handle, *const c_void) -> hipError_t;
        fn hipModuleUnload(Handle) -> hipError_t;
        fn hipModuleGetFunction(*mut Handle, Handle, *const c_char) -> hipError_t;
        fn hipFuncGetAttribute(*mut c_int, hipFunction_attribute, Handle) -> hipError_t;
        fn hipModuleLaunchKernel(
            Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle,
            *const *const c_void, *mut *mut c_void,
        ) -> hipError_t;
        fn hipEventCreateWithFlags(*mut Handle, c_uint) -> hipError_t;
        fn hipEventDestroy(Handle) -> hipError_t;
        fn hipEventRecord(Handle, Handle) -> hipError_t;
        fn hipEventElapsedTime(*mut f32, Handle, Handle) -> hipError_t;
        fn hipStreamBeginCapture(Handle, hipStreamCaptureMode) -> hipError_t;
        fn hipStreamEndCapture(Handle, *mut Handle) -> hipError_t;
        fn hipGraphInstantiateWithFlags(*mut Handle, Handle, u64) -> hipError_t;
        fn hipGraphUpload(Handle, Handle) -> hipError_t;
        fn hipGraphLaunch(Handle, Handle) -> hipError_t;
        fn hipGraphDestroy(Handle) -> hipError_t;
        fn hipGraphExecDestroy(Handle) -> hipError_t;
    }
}
