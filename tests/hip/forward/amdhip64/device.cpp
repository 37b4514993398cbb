// Devices and their memory. A GPU passes for a gfx950, or for what OPSEQ_TEST_GFX names.

#include "status.hpp"

hipError_t hipRuntimeGetVersion(int* version) {
    *version = HIP_VERSION;
    return hipSuccess;
}

hipError_t hipGetDeviceCount(int* count) {
    TRY(cuInit(0));
    return outcome(cuDeviceGetCount(count));
}

hipError_t hipSetDevice(int ordinal) {
    CUdevice device;
    CUcontext context;
    TRY(cuInit(0));
    TRY(cuDeviceGet(&device, ordinal));
    TRY(cuDevicePrimaryCtxRetain(&context, device));
    return outcome(cuCtxSetCurrent(context));
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t* told, int ordinal) {
    CUdevice device;
    char name[200];
    TRY(cuDeviceGet(&device, ordinal));
    TRY(cuDeviceGetName(name, sizeof name, device));
    const auto attribute = [device](CUdevice_attribute which) {
        int value = 0;
        cuDeviceGetAttribute(&value, which, device);
        return value;
    };
    const char* architecture = std::getenv("OPSEQ_TEST_GFX");
    *told = {};
    std::snprintf(told->name, sizeof told->name, "HIP forwarded to %s", name);
    std::snprintf(told->gcnArchName, sizeof told->gcnArchName, "%s:sramecc+:xnack-", architecture ? architecture : "gfx950");
    told->sharedMemPerBlock = SHARED_BYTES;
    told->warpSize = attribute(CU_DEVICE_ATTRIBUTE_WARP_SIZE);
    told->multiProcessorCount = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    told->l2CacheSize = attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
    told->maxThreadsPerBlock = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    for (int axis = 0; axis < 3; axis++) {
        told->maxThreadsDim[axis] = attribute(CUdevice_attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X + axis));
        told->maxGridSize[axis] = attribute(CUdevice_attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X + axis));
    }
    return outcome(cuDeviceTotalMem(&told->totalGlobalMem, device));
}

hipError_t hipMemGetInfo(size_t* free, size_t* total) { return outcome(cuMemGetInfo(free, total)); }

// HIP gives a null pointer for no bytes.
hipError_t hipMalloc(void** pointer, size_t bytes) {
    *pointer = nullptr;
    return bytes ? outcome(cuMemAlloc(reinterpret_cast<CUdeviceptr*>(pointer), bytes)) : hipSuccess;
}

hipError_t hipFree(void* pointer) { return outcome(cuMemFree(cuda_pointer(pointer))); }

// Memory that is not coherent would hide the host's writes from a running kernel, which CUDA cannot imitate.
hipError_t hipHostMalloc(void** pointer, size_t bytes, unsigned flags) {
    REQUIRE(flags == (hipHostMallocMapped | hipHostMallocCoherent));
    *pointer = nullptr;
    return bytes ? outcome(cuMemHostAlloc(pointer, bytes, CU_MEMHOSTALLOC_DEVICEMAP)) : hipSuccess;
}

hipError_t hipHostGetDevicePointer(void** pointer, void* host, unsigned flags) {
    REQUIRE(host && flags == 0);
    return outcome(cuMemHostGetDevicePointer(reinterpret_cast<CUdeviceptr*>(pointer), host, 0));
}

hipError_t hipHostFree(void* host) { return outcome(cuMemFreeHost(host)); }

hipError_t hipMemcpyAsync(void* to, const void* from, size_t bytes, hipMemcpyKind kind, hipStream_t stream) {
    REQUIRE(kind == hipMemcpyDefault && (bytes == 0 || (to && from)));
    return outcome(cuMemcpyAsync(cuda_pointer(to), cuda_pointer(from), bytes, cuda_stream(stream)));
}

hipError_t hipMemsetAsync(void* to, int byte, size_t bytes, hipStream_t stream) {
    return outcome(cuMemsetD8Async(cuda_pointer(to), byte, bytes, cuda_stream(stream)));
}
