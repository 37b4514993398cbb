// Generated from the bindings in src/backends/hip. Do not edit.
#include "patterns.hpp"
#include <hip/hip_runtime_api.h>

ENUM(hipError_t);
MEMBER(hipError_t, hipSuccess, 0);
MEMBER(hipError_t, hipErrorOutOfMemory, 2);
MEMBER(hipError_t, hipErrorNoDevice, 100);
MEMBER(hipError_t, hipErrorECCNotCorrectable, 214);
MEMBER(hipError_t, hipErrorIllegalAddress, 700);
MEMBER(hipError_t, hipErrorLaunchTimeOut, 702);
MEMBER(hipError_t, hipErrorAssert, 710);
MEMBER(hipError_t, hipErrorLaunchFailure, 719);
MEMBER(hipError_t, hipErrorUnknown, 999);

ENUM(hipMemcpyKind);
MEMBER(hipMemcpyKind, hipMemcpyDefault, 4);

ENUM(hipStreamCaptureMode);
MEMBER(hipStreamCaptureMode, hipStreamCaptureModeThreadLocal, 1);

ENUM(hipFunction_attribute);
MEMBER(hipFunction_attribute, HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 0);
CONSTANT(hipStreamNonBlocking, 1);
CONSTANT(hipHostMallocMapped, 2);
CONSTANT(hipHostMallocCoherent, 1073741824);
CONSTANT(hipEventDisableSystemFence, 536870912);

STRUCT(hipDeviceProp_tR0600, 1472, 8);
FIELD(hipDeviceProp_tR0600, name, 0, Array<Signed<1>, 256>);
FIELD(hipDeviceProp_tR0600, totalGlobalMem, 288, Unsigned<8>);
FIELD(hipDeviceProp_tR0600, sharedMemPerBlock, 296, Unsigned<8>);
FIELD(hipDeviceProp_tR0600, maxThreadsPerBlock, 320, Signed<4>);
FIELD(hipDeviceProp_tR0600, maxThreadsDim, 324, Array<Signed<4>, 3>);
FIELD(hipDeviceProp_tR0600, maxGridSize, 336, Array<Signed<4>, 3>);
FIELD(hipDeviceProp_tR0600, multiProcessorCount, 388, Signed<4>);
FIELD(hipDeviceProp_tR0600, l2CacheSize, 616, Signed<4>);
FIELD(hipDeviceProp_tR0600, gcnArchName, 1160, Array<Signed<1>, 256>);
FUNCTION(hipGetDevicePropertiesR0600, hipError_t, hipDeviceProp_tR0600*, Signed<4>);
FUNCTION(hipRuntimeGetVersion, hipError_t, Signed<4>*);
FUNCTION(hipGetErrorName, Signed<1>*, hipError_t);
FUNCTION(hipGetErrorString, Signed<1>*, hipError_t);
FUNCTION(hipGetLastError, hipError_t);
FUNCTION(hipGetDeviceCount, hipError_t, Signed<4>*);
FUNCTION(hipSetDevice, hipError_t, Signed<4>);
FUNCTION(hipStreamCreateWithFlags, hipError_t, Anything**, Unsigned<4>);
FUNCTION(hipStreamDestroy, hipError_t, Anything*);
FUNCTION(hipStreamSynchronize, hipError_t, Anything*);
FUNCTION(hipMemGetInfo, hipError_t, Unsigned<8>*, Unsigned<8>*);
FUNCTION(hipMalloc, hipError_t, Anything**, Unsigned<8>);
FUNCTION(hipFree, hipError_t, Anything*);
FUNCTION(hipHostMalloc, hipError_t, Anything**, Unsigned<8>, Unsigned<4>);
FUNCTION(hipHostGetDevicePointer, hipError_t, Anything**, Anything*, Unsigned<4>);
FUNCTION(hipHostFree, hipError_t, Anything*);
FUNCTION(hipMemcpyAsync, hipError_t, Anything*, Anything*, Unsigned<8>, hipMemcpyKind, Anything*);
FUNCTION(hipMemsetAsync, hipError_t, Anything*, Signed<4>, Unsigned<8>, Anything*);
FUNCTION(hipModuleLoadData, hipError_t, Anything**, Anything*);
FUNCTION(hipModuleUnload, hipError_t, Anything*);
FUNCTION(hipModuleGetFunction, hipError_t, Anything**, Anything*, Signed<1>*);
FUNCTION(hipFuncGetAttribute, hipError_t, Signed<4>*, hipFunction_attribute, Anything*);
FUNCTION(hipModuleLaunchKernel, hipError_t, Anything*, Unsigned<4>, Unsigned<4>, Unsigned<4>, Unsigned<4>, Unsigned<4>, Unsigned<4>, Unsigned<4>, Anything*, Anything**, Anything**);
FUNCTION(hipEventCreateWithFlags, hipError_t, Anything**, Unsigned<4>);
FUNCTION(hipEventDestroy, hipError_t, Anything*);
FUNCTION(hipEventRecord, hipError_t, Anything*, Anything*);
FUNCTION(hipEventElapsedTime, hipError_t, Float<4>*, Anything*, Anything*);
FUNCTION(hipStreamBeginCapture, hipError_t, Anything*, hipStreamCaptureMode);
FUNCTION(hipStreamEndCapture, hipError_t, Anything*, Anything**);
FUNCTION(hipGraphInstantiateWithFlags, hipError_t, Anything**, Anything*, Unsigned<8>);
FUNCTION(hipGraphUpload, hipError_t, Anything*, Anything*);
FUNCTION(hipGraphLaunch, hipError_t, Anything*, Anything*);
FUNCTION(hipGraphDestroy, hipError_t, Anything*);
FUNCTION(hipGraphExecDestroy, hipError_t, Anything*);
