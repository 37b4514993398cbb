// Modules and launches, held to HIP's limits where those are narrower than CUDA's.

#include "code_object.hpp"
#include "status.hpp"

static CUfunction cuda_function(hipFunction_t function) { return reinterpret_cast<CUfunction>(function); }

hipError_t hipModuleLoadData(hipModule_t* module, const void* image) {
    CodeObject object;
    std::memcpy(&object, image, sizeof object);
    if (object.file.e_machine != EM_AMDGPU) return outcome(hipErrorInvalidImage);
    const char* cubin = static_cast<const char*>(image) + object.cubin.p_offset;
    return outcome(cuModuleLoadData(reinterpret_cast<CUmodule*>(module), cubin));
}

hipError_t hipModuleUnload(hipModule_t module) { return outcome(cuModuleUnload(reinterpret_cast<CUmodule>(module))); }

hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* name) {
    CUfunction found;
    int static_bytes;
    TRY(cuModuleGetFunction(&found, reinterpret_cast<CUmodule>(module), name));
    TRY(cuFuncGetAttribute(&static_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, found));
    *function = reinterpret_cast<hipFunction_t>(found);
    return outcome(cuFuncSetAttribute(found, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, SHARED_BYTES - static_bytes));
}

hipError_t hipFuncGetAttribute(int* value, hipFunction_attribute attribute, hipFunction_t function) {
    REQUIRE(attribute == HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    return outcome(cuFuncGetAttribute(value, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, cuda_function(function)));
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                 unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                                 hipStream_t stream, void** arguments, void** extra) {
    const auto fits = [](uint64_t blocks, uint64_t threads) { return blocks * threads <= UINT32_MAX; };
    REQUIRE(fits(grid_x, block_x) && fits(grid_y, block_y) && fits(grid_z, block_z) && !extra);
    return outcome(cuLaunchKernel(cuda_function(function), grid_x, grid_y, grid_z, block_x, block_y, block_z,
                                  shared_bytes, cuda_stream(stream), arguments, nullptr));
}
