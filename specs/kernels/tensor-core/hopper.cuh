// Hopper's instructions: barriers that count bytes, the tensor copy engine, and wgmma.
#pragma once
#include "common.cuh"

struct alignas(64) TensorMap { unsigned long long opaque[16]; };
#define MAP const __grid_constant__ TensorMap

// A tile's rows hold 64 terms: 128 bytes, the width of the swizzle.
constexpr int DEPTH = 64, ROW_BYTES = 128;

// The swizzle's pattern repeats every 1024 bytes, so tiles start at a multiple of that.
__device__ inline unsigned aligned_shared_memory() {
    extern __shared__ unsigned char memory[];
    return (shared_address(memory) + 1023) & ~1023u;
}

__device__ inline void barrier_init(unsigned barrier, int arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals));
}

__device__ inline void arrive_expecting(unsigned barrier, int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes) : "memory");
}

__device__ inline void wait(unsigned barrier, int parity) {
    asm volatile("{ .reg .pred done; again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1; @!done bra again; }"
                 ::"r"(barrier), "r"(parity) : "memory");
}

// Lets the copy engine see this thread's earlier writes to shared memory.
__device__ inline void fence_for_copies() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

__device__ inline void load_tile(unsigned to, const TensorMap &map, int row, int term, unsigned barrier) {
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
                 ::"r"(to), "l"(&map), "r"(term), "r"(row), "r"(barrier) : "memory");
}

// Describes a swizzled tile to wgmma: its address, 1024 bytes to the next eight rows, the 128-byte pattern.
__device__ inline unsigned long long describe(unsigned tile) {
    return (tile & 0x3ffff) >> 4 | 1ull << 16 | (1024ull >> 4) << 32 | 1ull << 62;
}

#define SUMS_4(i) "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3])
#define SUMS_16(i) SUMS_4(i), SUMS_4(i + 4), SUMS_4(i + 8), SUMS_4(i + 12)
#define SUMS_32(i) SUMS_16(i), SUMS_16(i + 16)

// sums (+)= a · bᵀ for 64 rows of a, 128 of b and 16 terms. It returns before it is done.
__device__ inline void wgmma(float (&sums)[64], unsigned long long a, unsigned long long b, bool keep) {
    asm volatile(
        "{ .reg .pred keep; setp.ne.b32 keep, %66, 0;"
        "wgmma.mma_async.sync.aligned.m64n128k16.f32.bf16.bf16 {"
        "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "
        "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, "
        "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, "
        "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
        "}, %64, %65, keep, 1, 1, 0, 0; }"
        : SUMS_32(0), SUMS_32(32)
        : "l"(a), "l"(b), "r"((int)keep));
}

// sums (+)= a · bᵀ for 64 rows of a, 256 of b and 16 terms. It returns before it is done.
__device__ inline void wgmma(float (&sums)[128], unsigned long long a, unsigned long long b, bool keep) {
    asm volatile(
        "{ .reg .pred keep; setp.ne.b32 keep, %130, 0;"
        "wgmma.mma_async.sync.aligned.m64n256k16.f32.bf16.bf16 {"
        "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "
        "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, "
        "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, "
        "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63, "
        "%64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, "
        "%80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95, "
        "%96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111, "
        "%112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127"
        "}, %128, %129, keep, 1, 1, 0, 0; }"
        : SUMS_32(0), SUMS_32(32), SUMS_32(64), SUMS_32(96)
        : "l"(a), "l"(b), "r"((int)keep));
}

// Starts the products of one pair of tiles, as one group.
template <int COUNT>
__device__ inline void multiply_tiles(float (&sums)[COUNT], unsigned a_tile, unsigned b_tile, bool keep) {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
    for (int part = 0; part < DEPTH / 16; part++)
        wgmma(sums, describe(a_tile) + 2 * part, describe(b_tile) + 2 * part, keep || part > 0);
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

// Waits until at most PENDING groups of products are under way.
template <int PENDING>
__device__ inline void wait_for_products() {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(PENDING) : "memory");
}

// Keeps the compiler from reading the sums before the wait that precedes this.
template <int COUNT>
__device__ inline void pin(float (&sums)[COUNT]) {
#pragma unroll
    for (int i = 0; i < COUNT; i++) asm volatile("" : "+f"(sums[i])::"memory");
}
