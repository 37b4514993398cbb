// What Hopper adds: the tensor copy engine, barriers that count its bytes, and products by a group of
// four warps. In a pipelined kernel the first group only fetches, and two more only multiply.

#define MULTIPLYING_WARPS 8
// What each of them needs for `store_rows`.
#define STAGING_BYTES (16 * ROW_BYTES)

struct alignas(64) TensorMap {
    u64 opaque[16];
};
#define MAP const __grid_constant__ TensorMap

FUNCTION void give_registers() { asm volatile("setmaxnreg.dec.sync.aligned.u32 40;"); }
FUNCTION void take_registers() { asm volatile("setmaxnreg.inc.sync.aligned.u32 232;"); }

FUNCTION void wait_at(u32 barrier, i32 parity) {
    asm volatile("{ .reg .pred done; again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1; @!done bra again; }"
                 ::"r"(barrier), "r"(parity) : "memory");
}

// A position in a ring of COUNT slots in shared memory. Each has a barrier that says when it is full, and
// one that says when all the warps are done with it.
template <i32 COUNT, i32 SLOT_BYTES>
struct Ring {
    u32 slots, barriers;
    i32 index = 0, parity = 0;

    FUNCTION u32 slot() const { return slots + index * SLOT_BYTES; }
    FUNCTION u32 full() const { return barriers + 16 * index; }
    FUNCTION u32 free() const { return full() + 8; }
    FUNCTION void advance() {
        if (++index == COUNT) index = 0, parity ^= 1;
    }

    // A barrier of the block must follow.
    FUNCTION void initialise() const {
        if (threadIdx.x >= 2 * COUNT) return;
        asm volatile("mbarrier.init.shared::cta.b64 [%0], %1; fence.mbarrier_init.release.cluster;"
                     ::"r"(barriers + 8 * threadIdx.x), "r"(threadIdx.x % 2 ? MULTIPLYING_WARPS : 1) : "memory");
    }

    // For the one thread that fetches.
    FUNCTION void claim(i32 bytes) const {
        wait_at(free(), parity ^ 1);
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(full()), "r"(bytes) : "memory");
    }

    // These two are for every thread that multiplies.
    FUNCTION void wait() const { wait_at(full(), parity); }
    FUNCTION void release() const {
        __syncwarp();
        if (lane_index() == 0) asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(free()) : "memory");
    }
};

// Fetches one panel of a tensor with four axes. What lies outside the tensor arrives as zeros.
FUNCTION void fetch_panel(u32 to, u32 barrier, const TensorMap& map, i32 outermost, i32 matrix, i32 row, i32 column) {
    asm volatile("cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3, %4, %5}], [%6];"
                 ::"r"(to), "l"(&map), "r"(column), "r"(row), "r"(matrix), "r"(outermost), "r"(barrier) : "memory");
}

// Describes to wgmma the terms of its instruction number `part`, in a tile whose rows are lines or terms.
template <bool ALONG_TERMS, i32 HEIGHT>
FUNCTION u64 describe(u32 tile, i32 part) {
    constexpr u64 PANEL_BYTES = HEIGHT * ROW_BYTES, SWIZZLE = 1ull << 62;
    const u32 offset = ALONG_TERMS ? part / 4 * PANEL_BYTES + part % 4 * 32 : part * 16 * ROW_BYTES;
    return (((tile & 0x3ffff) >> 4) + (offset >> 4)) | (ALONG_TERMS ? 1 : PANEL_BYTES >> 4) << 16 | (1024ull >> 4) << 32 | SWIZZLE;
}

#define SUMS_4(i) "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3])
#define SUMS_32(i) SUMS_4(i), SUMS_4(i + 4), SUMS_4(i + 8), SUMS_4(i + 12), SUMS_4(i + 16), SUMS_4(i + 20), SUMS_4(i + 24), SUMS_4(i + 28)
#define SUMS_OF_64 SUMS_32(0)
#define SUMS_OF_128 SUMS_OF_64, SUMS_32(32)
#define SUMS_OF_192 SUMS_OF_128, SUMS_32(64)
#define SUMS_OF_256 SUMS_OF_192, SUMS_32(96)
#define NAMES_OF_64 "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, " \
    "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define NAMES_OF_128 NAMES_OF_64 ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, " \
    "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define NAMES_OF_192 NAMES_OF_128 ", %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, " \
    "%80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95"
#define NAMES_OF_256 NAMES_OF_192 ", %96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111, " \
    "%112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127"

// Only 16-bit tiles can have terms for rows.
#if HAS_8_BITS
#define WGMMA_OF(N) "wgmma.mma_async.sync.aligned.m64n" #N "k32.f32" MMA_TYPES " {" NAMES_OF_##N "}, "
#define TRANSPOSES(a, b) ""
#else
#define WGMMA_OF(N) "wgmma.mma_async.sync.aligned.m64n" #N "k16.f32" MMA_TYPES " {" NAMES_OF_##N "}, "
#define TRANSPOSES(a, b) ", %" #a ", %" #b
#endif

// Both start 64 × N sums over 32 bytes of terms. The first replaces the sums unless it is to `keep` them.
// The second has `a` in registers, as mma does, and terms for b's rows. The numbers follow those of the sums.
#define DEFINE_WGMMA(N, first, second, third, fourth, fifth)                                                        \
    template <bool A_BY_LINES, bool B_BY_LINES>                                                                     \
    FUNCTION void wgmma(float (&sums)[N / 2], u64 a, u64 b, bool keep) {                                            \
        asm volatile("{ .reg .pred keep; setp.ne.b32 keep, %" #third ", 0; " WGMMA_OF(N) "%" #first ", %" #second   \
                     ", keep, 1, 1" TRANSPOSES(fourth, fifth) "; }"                                                 \
                     : SUMS_OF_##N : "l"(a), "l"(b), "r"((i32)keep), "n"((i32)!A_BY_LINES), "n"((i32)!B_BY_LINES)); \
    }                                                                                                               \
    FUNCTION void wgmma(float (&sums)[N / 2], const u32* a, u64 b) {                                                \
        asm volatile(WGMMA_OF(N) "{%" #first ", %" #second ", %" #third ", %" #fourth "}, %" #fifth ", 1, 1, 1, 1;" \
                     : SUMS_OF_##N : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b));                           \
    }
DEFINE_WGMMA(64, 32, 33, 34, 35, 36)
DEFINE_WGMMA(128, 64, 65, 66, 67, 68)
DEFINE_WGMMA(192, 96, 97, 98, 99, 100)
DEFINE_WGMMA(256, 128, 129, 130, 131, 132)

// Keeps the compiler from moving uses of the sums past the fences and waits beside this.
template <i32 COUNT>
FUNCTION void pin(float (&sums)[COUNT]) {
    UNROLL for (i32 i = 0; i < COUNT; i++) asm volatile("" : "+f"(sums[i])::"memory");
}

FUNCTION void begin_products() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
FUNCTION void commit_products() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

// Waits until at most PENDING commits are under way.
template <i32 PENDING>
FUNCTION void wait_for_products() {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(PENDING) : "memory");
}

// Writes a warp's 16 rows of a 16-bit type in whole lines of the cache. `pair_at(index)` packs two results.
// Only the first `rows` and `columns` exist, and the latter are a multiple of eight.
template <i32 WIDTH, typename PairAt>
FUNCTION void store_rows(u8* staging, u16* out, i64 stride, i32 rows, i32 columns, PairAt pair_at) {
    const i32 lane = lane_index();
    out += lane / 8 * stride + lane % 8 * 8;
    UNROLL for (i32 first = 0; first < WIDTH; first += 64) {
        u32 pairs[16];
        UNROLL for (i32 i = 0; i < 16; i++) pairs[i] = pair_at(first / 2 + 2 * i);
        __syncwarp();
        UNROLL for (i32 i = 0; i < 16; i += 4) {
            asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};"
                         ::"r"(shared_address(staging) + place_of_piece(16, lane % 16, i / 2 + lane / 16)),
                         "r"(pairs[i]), "r"(pairs[i + 1]), "r"(pairs[i + 2]), "r"(pairs[i + 3]) : "memory");
        }
        __syncwarp();
        uint4 pieces[4];
        UNROLL for (i32 i = 0; i < 4; i++) pieces[i] = *(const uint4*)(staging + place_of_piece(16, 4 * i + lane / 8, lane % 8));
        UNROLL for (i32 i = 0; i < 4; i++) {
            if (4 * i + lane / 8 < rows && first + lane % 8 * 8 < columns) store_wide((uint4*)(out + 4 * i * stride + first), pieces[i]);
        }
    }
}
