// The product from sm_80 on, and on Hopper that with few rows. A block takes one tile through a ring of
// STAGES stages. With SLICES, so many blocks of a cluster each take a share of the terms.

#if B_BITS == 16
FUNCTION i32 own_row(i32 which) { return row_of_half(which); }

FUNCTION void multiply_stage(Sums& sums, const u8* stage, Corner corner) {
    UNROLL for (i32 done = 0; done < OWN_TERMS; done += 16) {
        u32 a[OWN_STRIPS][4], b[OWN_COLUMNS / 16][4];
        UNROLL for (i32 i = 0; i < OWN_STRIPS; i++) {
            load_fragments<A_ALONG_TERMS, A_ALONG_TERMS ? ROWS : DEPTH>(a[i], stage, corner.row + 16 * i, corner.term + done);
        }
        UNROLL for (i32 j = 0; j < OWN_COLUMNS / 16; j++) {
            load_fragments<B_ALONG_TERMS, B_ALONG_TERMS ? COLUMNS : DEPTH>(b[j], stage + A_BYTES, corner.column + 16 * j, corner.term + done);
        }
        UNROLL for (i32 i = 0; i < OWN_STRIPS; i++) UNROLL for (i32 j = 0; j < OWN_COLUMNS / 16; j++) mma(sums[i] + 8 * j, a[i], b[j]);
    }
}
#endif

// `first` is the tile's first element, and so many `lines` and `terms` follow it. A tile of b that is GATED
// has its second half `apart` lines after its first.
template <bool ALONG_TERMS, i32 LINES, i32 RUN, i32 BITS>
FUNCTION void copy_factor(u8* tile, const u8* first, const View& view, i32 lines, i32 terms, i32 apart) {
    if constexpr (ALONG_TERMS) {
        const u32 stride = (u64)view.line / 8 * BITS;
        copy_tile<LINES, DEPTH * BITS / 8, 32>(tile, (u32)min(terms, DEPTH) / 8 * BITS, [&](u32 row) { return (i32)(row % RUN) < lines; },
                                               [&](u32 row, i32) { return first + (u64)(row % RUN + row / RUN * apart) * stride; });
    } else {
        const u32 stride = 2 * view.term;
        copy_tile<DEPTH, LINES * 2, 32>(tile, 2 * min(lines, LINES), [&](i32 row) { return row < terms; },
                                        [&](u32 row, i32) { return first + (u64)row * stride; });
    }
}

template <bool ALONG_TERMS, i32 BITS>
FUNCTION i64 bytes_of_terms(const View& view, u32 terms) { return ALONG_TERMS ? terms / 8 * BITS : 2 * view.term * terms; }

// Four columns of the block's sums, added over the warps and the blocks that shared their terms.
FUNCTION void add_up(float (&total)[4], const float* sums, i32 pitch) {
    UNROLL for (i32 i = 0; i < 4; i++) total[i] = 0;
    UNROLL for (i32 slice = 0; slice < SLICES; slice++) {
#if SLICES > 1
        const float* const of_slice = IN_BLOCK(sums, slice);
#else
        const float* const of_slice = sums;
#endif
        UNROLL for (i32 deep = 0; deep < WARPS_DEEP; deep++) {
            const float4 four = *(const float4*)(of_slice + deep * ROWS * pitch);
            total[0] += four.x, total[1] += four.y, total[2] += four.z, total[3] += four.w;
        }
    }
}

FUNCTION void wait_for_slices() {
#if SLICES > 1
    CLUSTER_BARRIER();
#else
    BARRIER();
#endif
}

KERNEL void product_by_warps(const u8* RESTRICT a, const u8* RESTRICT b, PRODUCT_ARGUMENTS) {
    const Tile tile = tile_numbered<ROWS, OUT_COLUMNS>(blockIdx.x / SLICES, sizes, BOUNDS);
    if (tile.matrix >= sizes.matrices) return;
    u8* const memory = tile_memory();
    const i32 n = sizes.n, k = sizes.k, slice = blockIdx.x % SLICES, warp = warp_index();
    const i32 deep = warp / (WARPS_DOWN * WARPS_ACROSS);
    const Corner corner = {warp / WARPS_ACROSS % WARPS_DOWN * 16 * OWN_STRIPS, warp % WARPS_ACROSS * OWN_COLUMNS, deep * OWN_TERMS};
    a += 2 * (tile.matrix * a_view.matrix + tile.first_row * a_view.line);
    b += (u64)(tile.matrix * b_view.matrix + tile.first_column * b_view.line) / 8 * B_BITS;

    // The slices take the stages in turn.
    constexpr i32 STEP = SLICES * DEPTH;
    const auto fetch = [&](i32 stage, i32 term) {
        if (term < k) {
            u8* const to = memory + stage * STAGE_BYTES;
            copy_factor<B_ALONG_TERMS, COLUMNS, OUT_COLUMNS, B_BITS>(to + A_BYTES, b + bytes_of_terms<B_ALONG_TERMS, B_BITS>(b_view, term), b_view,
                                                                     n - tile.first_column, k - term, n);
            copy_factor<A_ALONG_TERMS, ROWS, ROWS, 16>(to, a + bytes_of_terms<A_ALONG_TERMS, 16>(a_view, term), a_view,
                                                       tile.end_row - tile.first_row, k - term, 0);
        }
        commit_copies();
    };
    UNROLL for (i32 stage = 0; stage < STAGES - 1; stage++) fetch(stage, slice * DEPTH + stage * STEP);

#if B_BITS < 16
    ScaleReader scales;
    ZeroReader zeros;
    const auto read_scales = [&](i32 term) {
        EACH_SCALE(i, group, column) {
            scales.read(i, b_scales_view, min(term + group * GROUP, k - 1));
            zeros.read(i, b_zeros_view, min(term + group * GROUP, k - 1));
        }
    };
    EACH_SCALE(i, group, column) {
        const i32 line = line_of_b(tile, column_of_line(tile, column) < n ? column : 0, n);
        scales.open(i, b_scales, b_scales_view.start_of(tile.matrix, line));
        zeros.open(i, b_zeros, b_zeros_view.start_of(tile.matrix, line));
    }
    read_scales(slice * DEPTH);
#endif

    Sums sums = {};
    for (i32 term = slice * DEPTH, stage = 0; term < k; term += STEP, stage = stage == STAGES - 1 ? 0 : stage + 1) {
#if B_BITS < 16
        float2* const of_stage = (float2*)(memory + STAGES * STAGE_BYTES) + (u32)term / STEP % 2 * GROUPS * COLUMNS;
        EACH_SCALE(i, group, column) {
            of_stage[group * COLUMNS + column] = {scales.value(i, 1), -(LIFT + zeros.value(i, 0)) * scales.value(i, 1)};
        }
        read_scales(term + STEP);
#endif
        wait_for_copies<STAGES - 2>();
        fetch(stage == 0 ? STAGES - 1 : stage - 1, term + (STAGES - 1) * STEP);
#if B_BITS < 16
        multiply_stage(sums, memory + stage * STAGE_BYTES, corner, of_stage);
#else
        multiply_stage(sums, memory + stage * STAGE_BYTES, corner);
#endif
    }

    constexpr i32 PITCH = COLUMNS + 8;
    float* const all_sums = (float*)memory;
    wait_for_copies<0>();
    UNROLL for (i32 strip = 0; strip < OWN_STRIPS; strip++) {
        UNROLL for (i32 i = 0; i < OWN_COLUMNS / 2; i += 2) {
            if (ROWS == 8 && half_of_sum(i)) continue;
            const i32 row = deep * ROWS + corner.row + 16 * strip + own_row(half_of_sum(i));
            *(float2*)&all_sums[row * PITCH + corner.column + column_of_sum(i)] = {sums[strip][i], sums[strip][i + 1]};
        }
    }
    wait_for_slices();

    MOVE_EPILOGUE(tile.matrix);
    const i32 rows = min(tile.end_row - tile.first_row, ROWS);
    for (u32 place = 4 * (threadIdx.x / 32 * SLICES * 32 + slice * 32 + lane_index()); place < rows * OUT_COLUMNS; place += 4 * SLICES * THREADS) {
        const i64 row = tile.first_row + place / OUT_COLUMNS, first = tile.first_column + place % OUT_COLUMNS;
        if (first >= n) continue;
        const float* const own = all_sums + place / OUT_COLUMNS * PITCH + place % OUT_COLUMNS;
        float results[4], gated[4];
        add_up(results, own, PITCH);
        if (GATED) add_up(gated, own + OUT_COLUMNS, PITCH);
        UNROLL for (i32 i = 0; i < 4; i++) {
            const i64 column = first + i;
            if (!OUT_IN_VECTORS && column >= n) continue;
            FINISH(results[i], results[i])
            if (GATED) results[i] *= gated[i];
            if (!OUT_IN_VECTORS) STORE(OUT, out, PLACE(out), results[i]);
        }
        if (OUT_IN_VECTORS) STORE_VECTOR(OUT, 4, out + row * out_strides.row + first, results);
    }
    // No block may leave while another reads its sums.
    if (SLICES > 1) wait_for_slices();
}
