// Warp tiles: each group of 32 threads owns a compact WM × WN part of the block's tile, so it reads fewer
// distinct values from shared memory. It covers that part in WMITER × WNITER steps of TM × TN a thread.
#include "common.cuh"

constexpr int WMITER = WM * WN / (32 * TM * TN * WNITER);
constexpr int STEP_ROWS = WM / WMITER, STEP_COLUMNS = WN / WNITER, LANES_ACROSS = STEP_COLUMNS / TN;
static_assert(LANES_ACROSS >= 1 && LANES_ACROSS <= 32, "32 threads must tile one step");

__global__ void __launch_bounds__(THREADS) warp_tiles(SGEMM_PARAMETERS) {
    extern __shared__ float4 memory[];
    float *a_tile = (float *)memory, *b_tile = a_tile + BK * BM;
    int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    int top = warp / (BN / WN) * WM + lane / LANES_ACROSS * TM;
    int left = warp % (BN / WN) * WN + lane % LANES_ACROSS * TN;
    a += (size_t)blockIdx.y * BM * k;
    b += blockIdx.x * BN;
    float sums[WMITER * TM][WNITER * TN] = {}, column[WMITER * TM], row[WNITER * TN];
    for (int first = 0; first < k; first += BK, a += BK, b += BK * (size_t)n) {
        stage_tiles<BM, BN, BK, THREADS>(a_tile, b_tile, a, b, n, k);
        __syncthreads();
#pragma unroll(WM * WN <= 64 * 64 ? 8 : 1)
        for (int term = 0; term < BK; term++) {
            read_runs<TM, STEP_ROWS>(column, &a_tile[term * BM + top]);
            read_runs<TN, STEP_COLUMNS>(row, &b_tile[term * BN + left]);
            add_outer_product(sums, column, row);
        }
        __syncthreads();
    }
    write_runs<TM, STEP_ROWS, TN, STEP_COLUMNS>(&c[((size_t)blockIdx.y * BM + top) * n + blockIdx.x * BN + left], n, sums);
}
