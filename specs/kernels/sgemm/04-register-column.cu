// A 1-D register tile: a thread owns eight outputs of one column, so each value that it reads from b's
// tile serves eight products. 512 threads cover 64 × 64.
#include "common.cuh"

__global__ void register_column(SGEMM_PARAMETERS) {
    __shared__ float a_tile[64][8], b_tile[8][64];
    int thread = threadIdx.x, column = thread % 64, group = thread / 64;
    a += (size_t)blockIdx.y * 64 * k;
    b += blockIdx.x * 64;
    c += (size_t)blockIdx.y * 64 * n + blockIdx.x * 64;
    float sums[8] = {};
    for (size_t first = 0; first < k; first += 8) {
        a_tile[thread / 8][thread % 8] = a[(size_t)(thread / 8) * k + first + thread % 8];
        b_tile[group][column] = b[(first + group) * n + column];
        __syncthreads();
        for (int term = 0; term < 8; term++) {
            float from_b = b_tile[term][column];
            for (int i = 0; i < 8; i++) sums[i] += a_tile[8 * group + i][term] * from_b;
        }
        __syncthreads();
    }
    for (int i = 0; i < 8; i++) c[(size_t)(8 * group + i) * n + column] = sums[i];
}
