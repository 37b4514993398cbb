// The large product on Hopper. A block stays for many tiles, so the next one's factors arrive while this
// one is written.

constexpr i32 ROWS = 128;
// A stage is panels of 64 lines: a's, and then b's.
constexpr i32 DEPTH = ROW_BYTES / sizeof(STORED(FACTOR)), PANEL_BYTES = 64 * ROW_BYTES;
constexpr i32 A_BYTES = ROWS * ROW_BYTES, STAGE_BYTES = (ROWS + COLUMNS) * ROW_BYTES;
using Stages = Ring<STAGES, STAGE_BYTES>;

FUNCTION Tile own_tile(i32 turn, const Sizes& sizes, const i32* bounds) {
    return tile_numbered<ROWS, OUT_COLUMNS>(blockIdx.x + turn * gridDim.x, sizes, bounds);
}

template <bool ALONG_TERMS, i32 LINES, typename LineOf>
FUNCTION void fetch_factor(u32 to, u32 barrier, const TensorMap& map, i32 matrix, i32 term, LineOf line_of) {
    UNROLL for (i32 panel = 0; panel < LINES / 64; panel++) {
        const i32 line = line_of(64 * panel);
        fetch_panel(to + panel * PANEL_BYTES, barrier, map, 0, matrix, ALONG_TERMS ? line : term, ALONG_TERMS ? term : line);
    }
}

template <i32 COUNT>
FUNCTION void start_products(float (&sums)[COUNT], u32 a_tile, u32 b_tile, bool keep) {
    begin_products();
    UNROLL for (i32 part = 0; part < 4; part++) {
        wgmma<A_ALONG_TERMS, B_ALONG_TERMS>(sums, describe<A_ALONG_TERMS, 64>(a_tile, part), describe<B_ALONG_TERMS, 64>(b_tile, part), keep || part > 0);
    }
    commit_products();
}

KERNEL void product_pipelined(MAP a, MAP b, PRODUCT_ARGUMENTS) {
    u8* const staging = tile_memory() + STAGES * STAGE_BYTES;
    Stages stages = {shared_address(tile_memory()), shared_address(staging + MULTIPLYING_WARPS * STAGING_BYTES)};
    stages.initialise();
    BARRIER();
    const i32 n = sizes.n, k = sizes.k, matrices = sizes.matrices, warp = warp_index() - 4;

    if (warp < 0) {
        give_registers();
        for (i32 turn = 0; warp == -4; turn++) {
            const Tile tile = own_tile(turn, sizes, BOUNDS);
            if (tile.matrix >= matrices) break;
            for (i32 term = 0; term < k && lane_index() == 0; term += DEPTH, stages.advance()) {
                stages.claim(STAGE_BYTES);
                fetch_factor<A_ALONG_TERMS, ROWS>(stages.slot(), stages.full(), a, a_view.matrix ? tile.matrix : 0, term,
                                                  [&](i32 line) { return tile.first_row + line; });
                fetch_factor<B_ALONG_TERMS, COLUMNS>(stages.slot() + A_BYTES, stages.full(), b, b_view.matrix ? tile.matrix : 0, term,
                                                     [&](i32 line) { return line_of_b(tile, line, n); });
            }
            __syncwarp();
        }
        return;
    }

    take_registers();
    const u32 own_panel = warp / 4 * PANEL_BYTES;
    for (i32 turn = 0;; turn++) {
        const Tile tile = own_tile(turn, sizes, BOUNDS);
        if (tile.matrix >= matrices) break;
        if (tile.first_row + warp / 4 * 64 >= tile.end_row) {
            for (i32 term = 0; term < k; term += DEPTH, stages.advance()) stages.wait(), stages.release();
            continue;
        }
        const i32 top = tile.first_row + 16 * warp;
        const auto own_row = [&](i32 which) { return min(top + row_of_half(which), tile.end_row - 1); };
        float sums[COLUMNS / 2];

#if ADDS_EACH_STAGE
        // Hopper keeps only about 14 bits in sums of 8-bit products, so each stage's are scaled and added here.
        constexpr i32 PART = COLUMNS % 128 ? 64 : 128, PARTS = COLUMNS / PART;
        const STORED(A_SCALES)* of_rows[2];
        const STORED(B_SCALES)* of_parts[PARTS];
        UNROLL for (i32 i = 0; i < 2; i++) of_rows[i] = a_scales + a_scales_view.start_of(tile.matrix, own_row(i));
        UNROLL for (i32 i = 0; i < PARTS; i++) of_parts[i] = b_scales + b_scales_view.start_of(tile.matrix, min(tile.first_column + i * PART, n - 1));
        UNROLL for (i32 i = 0; i < COLUMNS / 2; i++) sums[i] = 0;
        STORED(A_SCALES) next_rows[2];
        STORED(B_SCALES) next_parts[PARTS];
        const auto read_scales = [&](u32 term) {
            UNROLL for (i32 i = 0; i < 2 && HAS_A_SCALES; i++) next_rows[i] = of_rows[i][term / A_BLOCK_TERMS * (u32)a_scales_view.term];
            UNROLL for (i32 i = 0; i < PARTS && HAS_B_SCALES; i++) next_parts[i] = of_parts[i][term / B_BLOCK_TERMS * (u32)b_scales_view.term];
        };
        read_scales(0);
        for (i32 term = 0; term < k; term += DEPTH, stages.advance()) {
            float scales[PARTS][2];
            stages.wait();
            UNROLL for (i32 part = 0; part < PARTS; part++) {
                float of_stage[PART / 2];
                start_products(of_stage, stages.slot() + own_panel, stages.slot() + A_BYTES + part * PART * ROW_BYTES, false);
                // The scales are seen to while the products run.
                UNROLL for (i32 i = 0; i < 2 * PARTS && part == 0; i++) {
                    scales[i / 2][i % 2] = (HAS_A_SCALES ? DECODE(A_SCALES, next_rows[i % 2]) : 1) * (HAS_B_SCALES ? DECODE(B_SCALES, next_parts[i / 2]) : 1);
                }
                if (part == 0) read_scales(min(term + DEPTH, k - 1));
                wait_for_products<0>();
                pin(of_stage);
                if (part == PARTS - 1) stages.release();
                UNROLL for (i32 i = 0; i < PART / 2; i++) sums[part * PART / 2 + i] += scales[part][half_of_sum(i)] * of_stage[i];
            }
        }
#else
        Stages in_use = stages;
        for (i32 term = 0; term < k; term += DEPTH, in_use = stages, stages.advance()) {
            stages.wait();
            start_products(sums, stages.slot() + own_panel, stages.slot() + A_BYTES, term > 0);
            wait_for_products<1>();
            if (term > 0) in_use.release();
        }
        wait_for_products<0>();
        pin(sums);
        in_use.release();
#endif

        MOVE_EPILOGUE(tile.matrix);
        const auto result_at = [&](i32 index) {
            const i64 row = own_row(half_of_sum(index)), column = min(tile.first_column + column_of_sum(index), n - 1);
            float result;
            FINISH(result, sums[index])
            return GATED ? result * sums[index + GATED * COLUMNS / 4] : result;
        };
        if (OUT_IN_VECTORS) {
            store_rows<OUT_COLUMNS>(staging + warp * STAGING_BYTES, (u16*)(out + top * out_strides.row + tile.first_column), out_strides.row,
                                    tile.end_row - top, n - tile.first_column,
                                    [&](i32 index) { return OF_TYPE(OUT, _pair)(result_at(index), result_at(index + 1)); });
        } else {
            UNROLL for (i32 index = 0; index < OUT_COLUMNS / 2; index++) {
                const i64 row = top + row_of_half(half_of_sum(index)), column = tile.first_column + column_of_sum(index);
                if (row < tile.end_row && column < n) STORE(OUT, out, PLACE(out), result_at(index));
            }
        }
        MOVE_EPILOGUE(-tile.matrix);
    }
}
