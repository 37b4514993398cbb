// Coalescing: neighbouring threads take neighbouring columns, so a warp reads one value of a and one
// cache line of b.
#include "common.cuh"

__global__ void coalesced(SGEMM_PARAMETERS) {
    size_t row = blockIdx.y * 32 + threadIdx.y, column = blockIdx.x * 32 + threadIdx.x;
    if (row >= m || column >= n) return;
    float sum = 0;
    for (size_t term = 0; term < k; term++) sum += a[row * k + term] * b[term * n + column];
    c[row * n + column] = sum;
}
