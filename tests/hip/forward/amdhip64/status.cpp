// Error codes. Those that the two runtimes have in common have the same numbers.

#include "status.hpp"

static thread_local hipError_t last_error = hipSuccess;

hipError_t outcome(hipError_t status) {
    if (status != hipSuccess) last_error = status;
    return status;
}

hipError_t outcome(CUresult status) {
    const bool is_fault_that_hip_lacks = status >= CUDA_ERROR_HARDWARE_STACK_ERROR && status <= CUDA_ERROR_INVALID_PC;
    return outcome(is_fault_that_hip_lacks ? hipErrorLaunchFailure : static_cast<hipError_t>(status));
}

hipError_t hipGetLastError() { return std::exchange(last_error, hipSuccess); }

const char* hipGetErrorName(hipError_t status) {
    const char* name = nullptr;
    return cuGetErrorName(static_cast<CUresult>(status), &name) ? "hipErrorUnknown" : name;
}

const char* hipGetErrorString(hipError_t status) {
    const char* text = nullptr;
    return cuGetErrorString(static_cast<CUresult>(status), &text) ? "unknown error" : text;
}
