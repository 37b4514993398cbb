// Tuning: the sizes become parameters, and a search chooses them. 16 × 16 threads, each with TM × TN
// outputs, are laid over the BM × BN tile as often as they fit.
#include "common.cuh"

__global__ void __launch_bounds__(256) tuned_tiles(SGEMM_PARAMETERS) {
    extern __shared__ float4 memory[];
    float *a_tile = (float *)memory, *b_tile = a_tile + BK * BM;
    int top = threadIdx.x / 16 * TM, left = threadIdx.x % 16 * TN;
    a += (size_t)blockIdx.y * BM * k;
    b += blockIdx.x * BN;
    float sums[BM / 16][BN / 16] = {}, column[BM / 16], row[BN / 16];
    for (int first = 0; first < k; first += BK, a += BK, b += BK * (size_t)n) {
        stage_tiles<BM, BN, BK, 256>(a_tile, b_tile, a, b, n, k);
        __syncthreads();
#pragma unroll(BM * BN <= 128 * 256 ? 8 : 1)
        for (int term = 0; term < BK; term++) {
            read_runs<TM, 16 * TM>(column, &a_tile[term * BM + top]);
            read_runs<TN, 16 * TN>(row, &b_tile[term * BN + left]);
            add_outer_product(sums, column, row);
        }
        __syncthreads();
    }
    write_runs<TM, 16 * TM, TN, 16 * TN>(&c[((size_t)blockIdx.y * BM + top) * n + blockIdx.x * BN + left], n, sums);
}
