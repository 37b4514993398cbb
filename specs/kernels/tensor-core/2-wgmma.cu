// wgmma and TMA: one thread asks the copy engine for whole tiles, and each group of four warps multiplies
// 64 × 128 straight from shared memory. Copying and multiplying still take turns within a block.
#include "hopper.cuh"

constexpr int SIDE = 128, TILE_BYTES = SIDE * ROW_BYTES;

__global__ void __launch_bounds__(256) group_mma(int n, int k, MAP a, MAP b, bf16 *c) {
    unsigned a_tile = aligned_shared_memory(), b_tile = a_tile + TILE_BYTES, arrived = b_tile + TILE_BYTES;
    if (threadIdx.x == 0) {
        barrier_init(arrived, 1);
        fence_for_copies();
    }
    float sums[SIDE / 2];
    for (int step = 0; step * DEPTH < k; step++) {
        __syncthreads();
        if (threadIdx.x == 0) {
            arrive_expecting(arrived, 2 * TILE_BYTES);
            load_tile(a_tile, a, blockIdx.y * SIDE, step * DEPTH, arrived);
            load_tile(b_tile, b, blockIdx.x * SIDE, step * DEPTH, arrived);
        }
        wait(arrived, step % 2);
        __syncwarp();
        multiply_tiles(sums, a_tile + threadIdx.x / 128 * 64 * ROW_BYTES, b_tile, step > 0);
        wait_for_products<0>();
    }
    pin(sums);

    // A thread holds pairs of neighbours, eight columns apart, in two rows that are eight apart.
    int lane = threadIdx.x % 32;
    c += ((size_t)blockIdx.y * SIDE + threadIdx.x / 32 * 16 + lane / 4) * n + blockIdx.x * SIDE + lane % 4 * 2;
#pragma unroll
    for (int pair = 0; pair < SIDE / 4; pair++)
        *(unsigned *)&c[(size_t)(pair % 2 * 8) * n + pair / 2 * 8] = pack_bf16(sums[2 * pair], sums[2 * pair + 1]);
}
