// A 2-D register tile: a thread owns 8 × 8 outputs and adds an outer product for each term, so 16 reads
// of shared memory feed 64 products. 256 threads cover 128 × 128.
#include "common.cuh"

__global__ void __launch_bounds__(256, 2) register_square(SGEMM_PARAMETERS) {
    __shared__ float a_tile[128][8], b_tile[8][128];
    int top = threadIdx.x / 16 * 8, left = threadIdx.x % 16 * 8;
    a += (size_t)blockIdx.y * 128 * k;
    b += blockIdx.x * 128;
    c += ((size_t)blockIdx.y * 128 + top) * n + blockIdx.x * 128 + left;
    float sums[8][8] = {}, column[8], row[8];
    for (size_t first = 0; first < k; first += 8) {
        for (int i = threadIdx.x; i < 128 * 8; i += 256) {
            a_tile[i / 8][i % 8] = a[(size_t)(i / 8) * k + first + i % 8];
            b_tile[i / 128][i % 128] = b[(first + i / 128) * n + i % 128];
        }
        __syncthreads();
        for (int term = 0; term < 8; term++) {
            for (int i = 0; i < 8; i++) column[i] = a_tile[top + i][term], row[i] = b_tile[term][left + i];
            add_outer_product(sums, column, row);
        }
        __syncthreads();
    }
    for (int i = 0; i < 8; i++)
        for (int j = 0; j < 8; j++) c[(size_t)i * n + j] = sums[i][j];
}
