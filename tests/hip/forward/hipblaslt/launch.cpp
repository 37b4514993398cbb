// Compiles kernels.cu with NVRTC and launches its kernels.

#include <algorithm>

#include "objects.hpp"
#include "own_kernels.hpp"

asm(".pushsection .rodata\n"
    "kernel_source: .incbin \"hipblaslt/arguments.h\"\n"
    ".incbin \"hipblaslt/kernels.cu\"\n"
    ".byte 0\n"
    ".popsection");
extern "C" __attribute__((visibility("hidden"))) const char kernel_source[];

namespace {

CUmodule kernels() {
    static const CUmodule module = compile_module(kernel_source);
    return module;
}

} // namespace

bool load_kernels() { return kernels(); }

hipblasStatus_t launch(const char* kernel, long long threads, void* job, hipStream_t stream) {
    const unsigned block = 256, grid = std::clamp((threads + block - 1) / block, 1LL, 4096LL);
    CUfunction function;
    const bool failed = cuModuleGetFunction(&function, kernels(), kernel) ||
                        cuLaunchKernel(function, grid, 1, 1, block, 1, 1, 0, cuda_stream(stream), &job, nullptr);
    return failed ? HIPBLAS_STATUS_INTERNAL_ERROR : HIPBLAS_STATUS_SUCCESS;
}

std::optional<Number> number_of(hipDataType type) {
    switch (type) {
    case HIP_R_64F: return Number::f64;
    case HIP_R_32F: return Number::f32;
    case HIP_R_16F: return Number::f16;
    case HIP_R_16BF: return Number::bf16;
    case HIP_R_8F_E4M3: return Number::e4m3;
    case HIP_R_8F_E5M2: return Number::e5m2;
    case HIP_R_8F_E4M3_FNUZ: return Number::e4m3_fnuz;
    case HIP_R_8F_E5M2_FNUZ: return Number::e5m2_fnuz;
    case HIP_R_8I: return Number::i8;
    case HIP_R_32I: return Number::i32;
    default: return {};
    }
}

View view_of(const void* data, const Layout& layout, hipblasOperation_t operation) {
    View view{const_cast<void*>(data), number_of(layout.type).value(), 1, layout.leading, layout.batch_stride};
    if (operation == HIPBLAS_OP_T) std::swap(view.row_stride, view.column_stride);
    return view;
}
