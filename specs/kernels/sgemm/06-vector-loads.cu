// Vector loads: every access moves four floats. For that a's tile is stored transposed, which makes a
// thread's eight rows neighbours.
#include "common.cuh"

__global__ void __launch_bounds__(256, 2) vector_loads(SGEMM_PARAMETERS) {
    __shared__ __align__(16) float a_tile[8 * 128], b_tile[8 * 128];
    int top = threadIdx.x / 16 * 8, left = threadIdx.x % 16 * 8;
    a += (size_t)blockIdx.y * 128 * k;
    b += blockIdx.x * 128;
    float sums[8][8] = {}, column[8], row[8];
    for (int first = 0; first < k; first += 8, a += 8, b += 8 * (size_t)n) {
        stage_tiles<128, 128, 8, 256>(a_tile, b_tile, a, b, n, k);
        __syncthreads();
#pragma unroll
        for (int term = 0; term < 8; term++) {
            read_runs<8, 8>(column, &a_tile[term * 128 + top]);
            read_runs<8, 8>(row, &b_tile[term * 128 + left]);
            add_outer_product(sums, column, row);
        }
        __syncthreads();
    }
    write_runs<8, 8, 8, 8>(&c[((size_t)blockIdx.y * 128 + top) * n + blockIdx.x * 128 + left], n, sums);
}
