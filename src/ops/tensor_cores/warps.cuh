// What NVIDIA's GPUs have from sm_80 on: copies that bypass the registers, and products by one warp.
// The builder defines FACTOR_TYPE, the 16-bit type that is multiplied, and MMA_TYPES.

#define ROW_BYTES 128

FUNCTION i32 lane_index() { return threadIdx.x % 32; }
// The shuffle shows the compiler that the whole warp has one value.
FUNCTION i32 warp_index() { return __shfl_sync(~0u, threadIdx.x / 32, 0); }
FUNCTION constexpr i32 divide_up(i32 size, i32 part) { return (size + part - 1) / part; }

FUNCTION u32 shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }

// The swizzle repeats every 1024 bytes, so tiles start at a multiple of that.
FUNCTION u8* tile_memory() {
    extern __shared__ __align__(1024) u8 dynamic_memory[];
    return dynamic_memory;
}

// A tile is a run of panels, each ROW_BYTES wide. This is where a row's piece of 16 bytes lies: eight
// rows put the same piece in eight different banks. Hopper's copy engine lays tiles out alike.
FUNCTION u32 place_of_piece(i32 height, u32 row, u32 piece) {
    return (piece / 8 * height + row) * ROW_BYTES + (piece % 8 ^ row % 8) * 16;
}

// Starts the block's copy of a tile, with up to ACROSS threads to a row. A thread's rows lie at
// `start_of(row, turn)`. Those that fail `exists(row)`, and whatever lies past `bytes` in the others, become zeros.
template <i32 HEIGHT, i32 BYTES, i32 ACROSS, typename Exists, typename StartOf>
FUNCTION void copy_tile(u8* tile, i32 bytes, Exists exists, StartOf start_of) {
    constexpr u32 LANES = BYTES / 16 < ACROSS ? BYTES / 16 : ACROSS, DOWN = THREADS / LANES;
    const u32 own_row = threadIdx.x / LANES, own_piece = threadIdx.x % LANES;
    UNROLL for (u32 top = 0; top < HEIGHT; top += DOWN) {
        if (HEIGHT % DOWN != 0 && top + own_row >= HEIGHT) break;
        const u8* const start = (const u8*)start_of(top + own_row, top / DOWN) + 16 * own_piece;
        const u32 to = shared_address(tile) + place_of_piece(HEIGHT, top % 8 + own_row, own_piece) + top / 8 * 8 * ROW_BYTES;
        UNROLL for (u32 first = 0; first < BYTES / 16; first += LANES) {
            const bool is_there = exists(top + own_row) & (i32)(16 * (first + own_piece)) < bytes;
            asm volatile("{ .reg .pred absent; setp.eq.b32 absent, %2, 0; cp.async.cg.shared.global.L2::128B [%0], [%1], 16, absent; }"
                         ::"r"(to + first / 8 * HEIGHT * ROW_BYTES), "l"(start + 16 * first), "r"((i32)is_there));
        }
    }
}

FUNCTION void commit_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

// Waits until at most PENDING commits of each of the block's threads are under way.
template <i32 PENDING>
FUNCTION void wait_for_copies() {
    asm volatile("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
    BARRIER();
}

// 16 lines by 16 terms as four 8 × 8 matrices, the lines changing first. The tile's rows are lines or terms.
template <bool ALONG_TERMS, i32 HEIGHT>
FUNCTION void load_fragments(u32 (&to)[4], const u8* tile, i32 line, i32 term) {
    const u32 lane = lane_index();
    if (ALONG_TERMS) {
        const u32 place = place_of_piece(HEIGHT, line + lane % (HEIGHT < 16 ? HEIGHT : 16), term / 8 + lane / 16);
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3]) : "r"(shared_address(tile) + place));
    } else {
        const u32 place = place_of_piece(HEIGHT, term + lane / 16 * 8 + lane % 8, line / 8 + lane / 8 % 2);
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3]) : "r"(shared_address(tile) + place));
    }
}

// Adds 16 × 16 times 16 × 8 to four sums of each thread.
FUNCTION void mma(float* sums, const u32* a, u32 b_low, u32 b_high) {
    asm("mma.sync.aligned.m16n8k16.row.col.f32" MMA_TYPES ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b_low), "r"(b_high));
}

// The same for 16 columns and eight sums.
FUNCTION void mma(float* sums, const u32* a, const u32 (&b)[4]) {
    mma(sums, a, b[0], b[2]);
    mma(sums + 4, a, b[1], b[3]);
}

// A warp's sums cover 16 rows. A thread holds pairs of neighbours, eight columns apart, in two of them.
FUNCTION constexpr i32 half_of_sum(i32 index) { return index / 2 % 2; }
FUNCTION i32 row_of_half(i32 which) { return lane_index() / 4 + 8 * which; }
FUNCTION i32 column_of_sum(i32 index) { return index / 4 * 8 + lane_index() % 4 * 2 + index % 2; }

FUNCTION u32 factor_pair(float low, float high) { return OF_TYPE(FACTOR, _pair)(low, high); }
