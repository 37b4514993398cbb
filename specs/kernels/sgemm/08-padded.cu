// The second cure for bank conflicts: b's tile keeps its order, and four spare floats after every 32 shift
// the next threads onto the banks that the earlier ones leave free.
#include "common.cuh"

__device__ inline int padded_place(int column) { return column + column / 32 * 4; }

__global__ void __launch_bounds__(256, 2) padded(SGEMM_PARAMETERS) {
    __shared__ __align__(16) float a_tile[8 * 128], b_tile[8 * 144];
    int top = threadIdx.x / 16 * 8, left = threadIdx.x % 16 * 8;
    a += (size_t)blockIdx.y * 128 * k;
    b += blockIdx.x * 128;
    float sums[8][8] = {}, column[8], row[8];
    for (int first = 0; first < k; first += 8, a += 8, b += 8 * (size_t)n) {
        int a_row = threadIdx.x / 2, a_term = threadIdx.x % 2 * 4;
        int b_term = threadIdx.x / 32, b_column = threadIdx.x % 32 * 4;
        scatter4(&a_tile[a_term * 128 + a_row], 128, *(const float4 *)&a[(size_t)a_row * k + a_term]);
        copy4(&b_tile[b_term * 144 + padded_place(b_column)], &b[(size_t)b_term * n + b_column]);
        __syncthreads();
#pragma unroll
        for (int term = 0; term < 8; term++) {
            read_runs<8, 8>(column, &a_tile[term * 128 + top]);
            read_runs<8, 8>(row, &b_tile[term * 144 + padded_place(left)]);
            add_outer_product(sums, column, row);
        }
        __syncthreads();
    }
    write_runs<8, 8, 8, 8>(&c[((size_t)blockIdx.y * 128 + top) * n + blockIdx.x * 128 + left], n, sums);
}
