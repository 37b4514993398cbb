// A pipeline of specialists that never drains. One thread only asks for tiles, four stages ahead, and two
// groups of warps only multiply. A block stays for many outputs, and writes each during the first stages of
// the next. The CLUSTER blocks of a cluster each fetch a part of b's tile for all of them.
#include "hopper.cuh"

constexpr int ROWS = 128, COLUMNS = 256, STAGES = 4, MULTIPLYING_WARPS = 8;
constexpr int A_BYTES = ROWS * ROW_BYTES, B_BYTES = COLUMNS * ROW_BYTES, STAGE_BYTES = A_BYTES + B_BYTES;
// Each warp writes its 16 rows through two buffers of 64 columns.
constexpr int PIECE_BYTES = 16 * ROW_BYTES;

// A position in the ring of stages, with the barriers that say when its stage is full and free again.
struct Ring {
    unsigned memory;
    int stage = 0, parity = 0;

    __device__ unsigned tiles() const { return memory + stage * STAGE_BYTES; }
    __device__ unsigned pieces() const { return memory + STAGES * STAGE_BYTES; }
    __device__ unsigned full() const { return pieces() + MULTIPLYING_WARPS * 2 * PIECE_BYTES + stage * 16; }
    __device__ unsigned free() const { return full() + 8; }
    __device__ void advance() {
        if (++stage == STAGES) stage = 0, parity ^= 1;
    }
};

// The outputs that this block takes. Blocks that run together work in bands of BAND rows of tiles, which
// lets them share a and b in the L2 cache. Each band starts at the side where the one before ended.
template <typename Visit>
__device__ inline void for_each_output(int m, int n, Visit visit) {
    int down = m / ROWS, across = n / COLUMNS;
    for (int tile = blockIdx.x; tile < down * across; tile += gridDim.x) {
        int first = tile / (BAND * across) * BAND, height = min(BAND, down - first), within = tile - first * across;
        int column = within / height;
        visit((first + within % height) * ROWS, (first / BAND % 2 ? across - 1 - column : column) * COLUMNS);
    }
}

__device__ inline void sync_cluster() { asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory"); }

__device__ inline void fetch(Ring ring, const TensorMap &a, const TensorMap &b, int m, int n, int k) {
    int rank = blockIdx.x % CLUSTER;
    // Every other output takes its terms backwards, so it starts with those that the L2 cache still holds.
    bool goes_back = true;
    for_each_output(m, n, [&](int top, int left) {
        goes_back = !goes_back;
        for (int done = 0; done < k; done += DEPTH, ring.advance()) {
            int term = goes_back ? k - DEPTH - done : done;
            wait(ring.free(), ring.parity ^ 1);
            arrive_expecting(ring.full(), STAGE_BYTES);
            load_tile(ring.tiles(), a, top, term, ring.full());
            unsigned part = ring.tiles() + A_BYTES + rank * (B_BYTES / CLUSTER);
            if (CLUSTER == 1) load_tile(part, b, left, term, ring.full());
            else asm volatile(
                "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%0], [%1, {%2, %3}], [%4], %5;"
                ::"r"(part), "l"(&b), "r"(term), "r"(left + rank * (COLUMNS / CLUSTER)), "r"(ring.full()), "h"((unsigned short)((1 << CLUSTER) - 1))
                : "memory");
        }
    });
}

// Tells every block of the cluster that this group of warps is done with a stage.
__device__ inline void release(unsigned barrier) {
    unsigned block = threadIdx.x % 128;
    if (block < CLUSTER)
        asm volatile("{ .reg .b32 remote; mapa.shared::cluster.u32 remote, %0, %1; mbarrier.arrive.shared::cluster.b64 _, [remote]; }"
                     ::"r"(barrier), "r"(block) : "memory");
}

// Writes 64 of a warp's columns.
__device__ inline void write_piece(const unsigned (&pairs)[COLUMNS / 4], int piece, unsigned buffers, const TensorMap &c, int top, int left) {
    int lane = threadIdx.x % 32;
    unsigned buffer = buffers + piece % 2 * PIECE_BYTES;
    if (lane == 0) asm volatile("cp.async.bulk.wait_group.read 1;" ::: "memory");
    __syncwarp();
#pragma unroll
    for (int part = 0; part < 4; part++) {
        const unsigned *four = &pairs[16 * piece + 4 * part];
        unsigned place = buffer + lane % 16 * ROW_BYTES + ((2 * part + lane / 16) ^ lane % 8) * 16;
        asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};"
                     ::"r"(place), "r"(four[0]), "r"(four[1]), "r"(four[2]), "r"(four[3]) : "memory");
    }
    fence_for_copies();
    __syncwarp();
    if (lane == 0)
        asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3]; cp.async.bulk.commit_group;"
                     ::"l"(&c), "r"(left + 64 * piece), "r"(top), "r"(buffer) : "memory");
    __syncwarp();
}

__device__ inline void multiply(Ring ring, const TensorMap &c, int m, int n, int k) {
    // The shuffle shows the compiler that the whole warp has one value.
    int warp = __shfl_sync(~0u, threadIdx.x / 32 - 4, 0), last_top = -1, last_left = 0;
    float sums[COLUMNS / 2];
    unsigned last[COLUMNS / 4];
    auto write_last = [&](int piece) {
        if (last_top >= 0) write_piece(last, piece, ring.pieces() + warp * 2 * PIECE_BYTES, c, last_top + 16 * warp, last_left);
    };
    for_each_output(m, n, [&](int top, int left) {
        unsigned in_use = 0;
        auto take_stage = [&](bool is_first) {
            wait(ring.full(), ring.parity);
            multiply_tiles(sums, ring.tiles() + warp / 4 * 64 * ROW_BYTES, ring.tiles() + A_BYTES, !is_first);
            wait_for_products<1>();
            if (!is_first) release(in_use);
            in_use = ring.free();
            ring.advance();
        };
#pragma unroll
        for (int piece = 0; piece < COLUMNS / 64; piece++) {
            take_stage(piece == 0);
            write_last(piece);
        }
        for (int term = COLUMNS / 64 * DEPTH; term < k; term += DEPTH) take_stage(false);
        wait_for_products<0>();
        pin(sums);
        release(in_use);
#pragma unroll
        for (int pair = 0; pair < COLUMNS / 4; pair++) last[pair] = pack_bf16(sums[2 * pair], sums[2 * pair + 1]);
        last_top = top, last_left = left;
    });
#pragma unroll
    for (int piece = 0; piece < COLUMNS / 64; piece++) write_last(piece);
    asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
}

__global__ void __launch_bounds__(384, 1) persistent(int m, int n, int k, MAP a, MAP b, MAP c) {
    Ring ring{aligned_shared_memory()};
    if (threadIdx.x < STAGES) {
        Ring mine{ring.memory, (int)threadIdx.x};
        barrier_init(mine.full(), 1);
        barrier_init(mine.free(), 2 * CLUSTER);
        asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
    }
    if (threadIdx.x == 32) asm volatile("prefetch.tensormap [%0]; prefetch.tensormap [%1]; prefetch.tensormap [%2];" ::"l"(&a), "l"(&b), "l"(&c));
    sync_cluster();
    if (threadIdx.x < 128) {
        asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
        if (threadIdx.x == 0) fetch(ring, a, b, m, n, k);
        __syncwarp();
        // No block may leave while another can still arrive at its barriers.
        sync_cluster();
    } else {
        asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
        multiply(ring, c, m, n, k);
        sync_cluster();
    }
}
