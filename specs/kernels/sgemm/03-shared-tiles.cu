// Shared memory: a block loads 32 × 32 tiles of a and b once, and each value then serves 32 threads.
#include "common.cuh"

__global__ void shared_tiles(SGEMM_PARAMETERS) {
    __shared__ float a_tile[32][32], b_tile[32][32];
    int x = threadIdx.x, y = threadIdx.y;
    size_t row = blockIdx.y * 32 + y, column = blockIdx.x * 32 + x;
    float sum = 0;
    for (size_t first = 0; first < k; first += 32) {
        a_tile[y][x] = a[row * k + first + x];
        b_tile[y][x] = b[(first + y) * n + column];
        __syncthreads();
        for (int term = 0; term < 32; term++) sum += a_tile[y][term] * b_tile[term][x];
        __syncthreads();
    }
    c[row * n + column] = sum;
}
