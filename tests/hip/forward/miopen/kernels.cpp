// Kernels for the formulas in MIOpen's header that cuDNN has no call for.

#include "forward.hpp"
#include "own_kernels.hpp"

static const char* const SOURCE = R"(
enum { PASTHRU = 0, SOFTRELU = 4, ABS = 5, LEAKYRELU = 8 };
typedef unsigned long long Index;

__device__ Index element() { return blockIdx.x * Index(blockDim.x) + threadIdx.x; }

__device__ float load(const void* from, Index at, int is_half) {
    if (!is_half) return ((const float*)from)[at];
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(((const unsigned short*)from)[at]));
    return value;
}

__device__ void store(void* to, Index at, int is_half, float value) {
    unsigned short half;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(value));
    if (is_half) ((unsigned short*)to)[at] = half;
    else ((float*)to)[at] = value;
}

extern "C" __global__ void activate(Index count, int is_half, int mode, float alpha, const void* xs, void* ys) {
    Index at = element();
    if (at >= count) return;
    float x = load(xs, at, is_half), y = x;
    if (mode == SOFTRELU) y = x > 0 ? x + log1pf(expf(-x)) : log1pf(expf(x));
    if (mode == ABS) y = fabsf(x);
    if (mode == LEAKYRELU) y = x > 0 ? x : alpha * x;
    store(ys, at, is_half, y);
}

extern "C" __global__ void activate_backward(Index count, int is_half, int mode, float alpha, const void* xs,
                                             const void* dys, void* dxs) {
    Index at = element();
    if (at >= count) return;
    float x = load(xs, at, is_half), slope = 1;
    if (mode == SOFTRELU) slope = 1 / (1 + expf(-x));
    if (mode == ABS) slope = x > 0 ? 1 : -1;
    if (mode == LEAKYRELU) slope = x > 0 ? 1 : alpha;
    store(dxs, at, is_half, slope * load(dys, at, is_half));
}

// The region is `size` rows, and `across` columns, of planes that have the sizes given.
extern "C" __global__ void lrn(Index count, int is_half, int rows, int columns, int size, int across, float alpha,
                               float beta, float k, const void* xs, void* ys) {
    Index at = element();
    if (at >= count) return;
    int column = at % columns, row = at / columns % rows;
    Index plane = at - column - Index(row) * columns;
    float sum = 0;
    for (int r = max(row - (size - 1) / 2, 0); r <= min(row + size / 2, rows - 1); r++) {
        for (int c = max(column - (across - 1) / 2, 0); c <= min(column + across / 2, columns - 1); c++) {
            float x = load(xs, plane + Index(r) * columns + c, is_half);
            sum += x * x;
        }
    }
    store(ys, at, is_half, load(xs, at, is_half) * powf(k + alpha * sum / (size * across), -beta));
}
)";

void launch(miopenHandle_t handle, const char* name, const Tensor& tensor, std::vector<const void*> arguments) {
    static const CUmodule module = compile_module(SOURCE);
    require(module, "the forwarder's kernels compile and load");
    const unsigned threads = 256;
    const size_t count = tensor.elements();
    const int is_half = tensor.type == miopenHalf;
    arguments.insert(arguments.begin(), {&count, &is_half});
    CUfunction function = nullptr;
    cuModuleGetFunction(&function, module, name);
    CUresult result = cuLaunchKernel(function, (count + threads - 1) / threads, 1, 1, threads, 1, 1, 0,
                                     session_of(handle).stream, const_cast<void**>(arguments.data()), nullptr);
    require(result == CUDA_SUCCESS, "the forwarder's kernel starts");
}
