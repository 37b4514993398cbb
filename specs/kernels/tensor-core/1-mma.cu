// Tensor cores: one mma instruction has a warp multiply 16 × 16 by 16 × 8. Four warps cover 128 × 128.
// Asynchronous copies keep two more pairs of tiles on their way, and ldmatrix hands out the fragments.
#include "common.cuh"

constexpr int SIDE = 128, DEPTH = 64, STAGES = 3, TILE_BYTES = SIDE * DEPTH * 2;

// Where a row's 16-byte piece lies. Eight rows put the same piece in eight different banks.
__device__ inline unsigned place(int row, int piece) { return row * DEPTH * 2 + (piece ^ row % 8) * 16; }

__device__ inline void start_copy(unsigned tile, const bf16 *from, int k) {
#pragma unroll
    for (int row = threadIdx.x / 8, piece = threadIdx.x % 8, i = 0; i < SIDE / 16; i++, row += 16)
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(tile + place(row, piece)), "l"(from + (size_t)row * k + piece * 8));
}

__device__ inline void load_fragments(unsigned (&to)[4], unsigned address) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3]) : "r"(address));
}

__device__ inline void mma(float (&sums)[4], const unsigned (&a)[4], unsigned b_low, unsigned b_high) {
    asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b_low), "r"(b_high));
}

__global__ void __launch_bounds__(128, 2) warp_mma(int n, int k, const bf16 *a, const bf16 *b, bf16 *c) {
    extern __shared__ uint4 memory[];
    int lane = threadIdx.x % 32, top = threadIdx.x / 64 * 64, left = threadIdx.x / 32 % 2 * 64;
    auto a_tile = [](int step) { return shared_address(memory) + step % STAGES * 2 * TILE_BYTES; };
    auto fetch = [&](int step) {
        if (step * DEPTH < k) {
            start_copy(a_tile(step), a + (size_t)blockIdx.y * SIDE * k + step * DEPTH, k);
            start_copy(a_tile(step) + TILE_BYTES, b + (size_t)blockIdx.x * SIDE * k + step * DEPTH, k);
        }
        asm volatile("cp.async.commit_group;");
    };

    float sums[4][8][4] = {};
    for (int step = 0; step < STAGES - 1; step++) fetch(step);
    for (int step = 0; step * DEPTH < k; step++) {
        asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory");
        __syncthreads();
        fetch(step + STAGES - 1);
#pragma unroll
        for (int piece = lane / 16, part = 0; part < DEPTH / 16; part++, piece += 2) {
            unsigned from_a[4][4], from_b[4][4];
#pragma unroll
            for (int i = 0; i < 4; i++) {
                load_fragments(from_a[i], a_tile(step) + place(top + 16 * i + lane % 16, piece));
                load_fragments(from_b[i], a_tile(step) + TILE_BYTES + place(left + 16 * i + lane % 16, piece));
            }
#pragma unroll
            for (int i = 0; i < 4; i++)
#pragma unroll
                for (int j = 0; j < 8; j++) mma(sums[i][j], from_a[i], from_b[j / 2][j % 2], from_b[j / 2][j % 2 + 2]);
        }
    }

    c += ((size_t)blockIdx.y * SIDE + top + lane / 4) * n + blockIdx.x * SIDE + left + lane % 4 * 2;
#pragma unroll
    for (int i = 0; i < 8; i++)
#pragma unroll
        for (int j = 0; j < 8; j++)
            *(unsigned *)&c[(size_t)8 * i * n + 8 * j] = pack_bf16(sums[i / 2][j][i % 2 * 2], sums[i / 2][j][i % 2 * 2 + 1]);
}
