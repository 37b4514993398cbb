// Attention from sm_80 on, and on Hopper decoding and whatever has lengths, pages or a mask. A block takes
// ROWS rows through one part of the keys. Its warps share out the rows, each stage's keys and the values'
// columns. With several parts it leaves what `join_parts` needs.

constexpr i32 ROWS = 16 * WARPS_DOWN, OWN_KEYS = KEYS / WARPS_ALONG, OWN_COLUMNS = VALUE_SIZE / WARPS_ACROSS;
constexpr i32 Q_BYTES = ROWS * SIZE * 2, K_BYTES = KEYS * SIZE * 2, V_START = VALUES_ARE_KEYS ? 0 : K_BYTES;
constexpr i32 STAGE_BYTES = VALUES_ARE_KEYS ? K_BYTES : K_BYTES + KEYS * VALUE_SIZE * 2;

KERNEL void attend_by_warps(COMMON_ARGUMENTS, const u16* RESTRICT q, Strides q_strides, const u16* RESTRICT k, Strides k_strides,
                            const u16* RESTRICT v, Strides v_strides, u16* RESTRICT out, Strides out_strides,
                            float* RESTRICT partials, i64 parts, i64 part_keys) {
    // Heads change first, since their keys lie side by side in a page. The longest tiles go first.
    const u32 down = divide_up(sizes.rows, ROWS), key_heads = sizes.key_heads, tile = blockIdx.x / key_heads;
    const i32 top = (down - 1 - tile % down) * ROWS, part = tile / down % (u32)parts;
    const i32 number = tile / down / (u32)parts * key_heads + blockIdx.x % key_heads;
    const Head head = HEAD_NUMBERED(number);
    if (top >= head.rows || (IN_PARTS && part * part_keys >= head.keys)) return;
    const i32 rows = min((i32)head.rows - top, ROWS);
    const i32 start = max(part * part_keys, first_seen(head, top)), end = min((part + 1) * part_keys, keys_seen(head, top + rows - 1));
    k += head_offset(head, k_strides), v += head_offset(head, v_strides);
    if (HAS_SCALE_K) scale *= LOAD(SCALE_K, scale_k, 0);

    u8* const queries = tile_memory();
    if (HAS_PAGES) extras.page_size = PAGE_SIZE;
    const auto fetch = [&](i32 stage, i32 first) {
        if (first < end) {
            u8* const to = queries + Q_BYTES + stage * STAGE_BYTES;
            // All the pages are looked up before the first copy needs one.
            constexpr i32 DOWN = THREADS / 8, OWN_ROWS = divide_up(KEYS, DOWN);
            const u16 *keys[OWN_ROWS], *values[OWN_ROWS];
            UNROLL for (i32 i = 0; i < OWN_ROWS; i++) {
                const i32 key = first + i * DOWN + threadIdx.x / 8;
                keys[i] = k + KEY_OFFSET(k_strides, key), values[i] = v + KEY_OFFSET(v_strides, key);
            }
            const auto exists = [&](i32 row) { return row < end - first; };
            copy_tile<KEYS, SIZE * 2, 8>(to, 2 * sizes.size, exists, [&](i32, i32 turn) { return keys[turn]; });
            if (!VALUES_ARE_KEYS) copy_tile<KEYS, VALUE_SIZE * 2, 8>(to + V_START, 2 * sizes.value_size, exists, [&](i32, i32 turn) { return values[turn]; });
        }
        commit_copies();
    };
    copy_tile<ROWS, SIZE * 2, 8>(queries, 2 * sizes.size, [&](i32 row) { return row < rows; },
                                 [&](i32 row, i32) { return q + row_offset(head, q_strides, top + row); });
    UNROLL for (i32 stage = 0; stage < STAGES - 1; stage++) fetch(stage, start + stage * KEYS);

    const i32 warp = warp_index(), along = warp / (WARPS_DOWN * WARPS_ACROSS);
    const i32 own_top = warp / WARPS_ACROSS % WARPS_DOWN * 16, own_key = along * OWN_KEYS, own_column = warp % WARPS_ACROSS * OWN_COLUMNS;
    Softmax softmax;
    UNROLL for (i32 which = 0; which < 2; which++) {
        softmax.set_row(which, head, top + own_top + row_of_half(which));
        softmax.end[which] = min(softmax.end[which], end);
    }
    float totals[OWN_COLUMNS / 2] = {};
    for (i32 first = start, stage = 0; first < end; first += KEYS, stage = stage == STAGES - 1 ? 0 : stage + 1) {
        wait_for_copies<STAGES - 2>();
        fetch(stage == 0 ? STAGES - 1 : stage - 1, first + (STAGES - 1) * KEYS);
        const u8* const keys = queries + Q_BYTES + stage * STAGE_BYTES;
        float scores[OWN_KEYS / 2] = {};
        UNROLL for (i32 term = 0; term < SIZE; term += 16) {
            u32 a[4], b[4];
            load_fragments<true, ROWS>(a, queries, own_top, term);
            UNROLL for (i32 key = 0; key < OWN_KEYS; key += 16) load_fragments<true, KEYS>(b, keys, own_key + key, term), mma(scores + key / 2, a, b);
        }
        u32 weights[OWN_KEYS / 4];
        softmax.weigh(weights, scores, totals, first + own_key, scale, softcap, [&](float score, i32 row, i32 key) { return MASKED(score, row, key); });
        UNROLL for (i32 key = 0; key < OWN_KEYS; key += 16) {
            UNROLL for (i32 column = 0; column < OWN_COLUMNS; column += 16) {
                u32 b[4];
                load_fragments<false, KEYS>(b, keys + V_START, own_column + column, own_key + key);
                mma(totals + column / 2, weights + key / 4, b);
            }
        }
    }

    // Each warp's rows go to shared memory, with their largest score and their sum at the end.
    constexpr i32 PITCH = VALUE_SIZE + 8;
    float* const all_totals = (float*)queries;
    softmax.add_up();
    wait_for_copies<0>();
    UNROLL for (i32 which = 0; which < 2; which++) {
        float* const to = all_totals + (along * ROWS + own_top + row_of_half(which)) * PITCH;
        UNROLL for (i32 i = 2 * which; i < OWN_COLUMNS / 2; i += 4) *(float2*)&to[own_column + column_of_sum(i)] = {totals[i], totals[i + 1]};
        if (own_column == 0 && lane_index() % 4 == 0) *(float2*)&to[VALUE_SIZE] = {softmax.largest[which], softmax.sum[which]};
    }
    BARRIER();

    for (u32 place = 8 * threadIdx.x; place < rows * VALUE_SIZE; place += 8 * THREADS) {
        const i32 row = place / VALUE_SIZE, column = place % VALUE_SIZE;
        if (column >= sizes.value_size) continue;
        const float* const from = all_totals + row * PITCH;
        float largest = -INFINITE, sum = 0, results[8] = {};
        EACH(i, WARPS_ALONG) largest = fmax(largest, from[i * ROWS * PITCH + VALUE_SIZE]);
        EACH(i, WARPS_ALONG) {
            const float* const own = from + i * ROWS * PITCH;
            const float shrink = quick_exp(own[VALUE_SIZE] - shift_for(largest));
            float values[8];
            read_bytes((u32*)values, own + column, sizeof(values));
            sum += shrink * own[VALUE_SIZE + 1];
            EACH(j, 8) results[j] += shrink * values[j];
        }
        if (IN_PARTS) {
            float* const partial = partials + ((number * sizes.rows + top + row) * parts + part) * (sizes.value_size + 2);
            if (column == 0) *(float2*)partial = {largest, sum};
            EACH(j, 4) *(float2*)&partial[2 + column + 2 * j] = {results[2 * j], results[2 * j + 1]};
        } else {
            const float factor = FINISH_ROW(top + row, largest, sum, column == 0);
            EACH(j, 8) results[j] *= factor;
            STORE_VECTOR(DATA, 8, out + row_offset(head, out_strides, top + row) + column, results);
        }
    }
}
