// One thread for each output. Neighbouring threads take neighbouring rows, so each of a warp's loads
// from a touches 32 different cache lines.
#include "common.cuh"

__global__ void naive(SGEMM_PARAMETERS) {
    size_t row = blockIdx.x * 32 + threadIdx.x, column = blockIdx.y * 32 + threadIdx.y;
    if (row >= m || column >= n) return;
    float sum = 0;
    for (size_t term = 0; term < k; term++) sum += a[row * k + term] * b[term * n + column];
    c[row * n + column] = sum;
}
