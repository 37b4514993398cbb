// Prefill on Hopper. A block takes 128 queries of one head through the keys, and each group of warps 64 of
// them. One group's softmax runs beside the other's products.

constexpr i32 ROWS = 128, Q_BYTES = ROWS * SIZE * 2, SLOT_BYTES = KEYS * (SIZE > VALUE_SIZE ? SIZE : VALUE_SIZE) * 2;

template <i32 HEIGHT, i32 WIDTH, typename Slots>
FUNCTION void fetch_rows(Slots& slots, const TensorMap& map, i32 batch, i32 head, i32 first) {
    slots.claim(HEIGHT * WIDTH * 2);
    UNROLL for (i32 column = 0; column < WIDTH; column += 64) fetch_panel(slots.slot() + HEIGHT * column * 2, slots.full(), map, batch, head, first, column);
    slots.advance();
}

// So many heads run `together` that their keys stay in the L2 cache. Among them the longest tiles go first.
KERNEL void attend_pipelined(COMMON_ARGUMENTS, MAP q, MAP k, MAP v, u16* RESTRICT out, Strides out_strides, i64 together) {
    const u32 group = sizes.group, queries = (u32)sizes.rows / group, down = divide_up(queries, ROWS), all_heads = gridDim.x / down;
    const u32 first_head = blockIdx.x / down / (u32)together * together, heads = min((u32)together, all_heads - first_head);
    const u32 within = blockIdx.x - first_head * down, number = first_head + within % heads, member = number % group;
    const i32 top = (down - 1 - within / heads) * ROWS;
    const Head head = HEAD_NUMBERED(number / group);
    const i32 start = first_seen(head, top * group) / KEYS * KEYS, end = keys_seen(head, (min(top + ROWS, queries) - 1) * group);

    u8* const staging = tile_memory() + Q_BYTES + SLOTS * SLOT_BYTES;
    const u32 barriers = shared_address(staging + MULTIPLYING_WARPS * STAGING_BYTES);
    Ring<1, Q_BYTES> of_queries = {shared_address(tile_memory()), barriers};
    // Keys and values take its slots in turn.
    Ring<SLOTS, SLOT_BYTES> ring = {of_queries.slots + Q_BYTES, barriers + 16};
    of_queries.initialise();
    ring.initialise();
    BARRIER();

    const i32 warp = warp_index() - 4;
    if (warp < 0) {
        give_registers();
        if (threadIdx.x > 0) return;
        fetch_rows<ROWS, SIZE>(of_queries, q, head.batch, head.index * group + member, top);
        for (i32 key = start; key < end; key += KEYS) {
            fetch_rows<KEYS, SIZE>(ring, k, head.batch, head.index, key);
            fetch_rows<KEYS, VALUE_SIZE>(ring, v, head.batch, head.index, key);
        }
        return;
    }

    take_registers();
    const i32 own_top = top + 16 * warp;
    Softmax softmax;
    UNROLL for (i32 which = 0; which < 2; which++) softmax.set_row(which, head, (own_top + row_of_half(which)) * group + member);
    float totals[VALUE_SIZE / 2] = {};
    of_queries.wait();
    for (i32 key = start; key < end; key += KEYS) {
        float scores[KEYS / 2];
        ring.wait();
        begin_products();
        UNROLL for (i32 part = 0; part < SIZE / 16; part++) {
            wgmma<true, true>(scores, describe<true, ROWS>(of_queries.slots + warp / 4 * 64 * ROW_BYTES, part), describe<true, KEYS>(ring.slot(), part), part > 0);
        }
        commit_products();
        wait_for_products<0>();
        pin(scores);
        ring.release(), ring.advance();

        u32 weights[KEYS / 4];
        softmax.weigh(weights, scores, totals, key, scale, softcap, [](float score, i32, i32) { return score; });
        ring.wait();
        pin(totals);
        begin_products();
        UNROLL for (i32 part = 0; part < KEYS / 16; part++) wgmma(totals, weights + 4 * part, describe<false, KEYS>(ring.slot(), part));
        commit_products();
        wait_for_products<0>();
        pin(totals);
        ring.release(), ring.advance();
    }

    softmax.add_up();
    float factors[2];
    UNROLL for (i32 which = 0; which < 2; which++) {
        const bool stores_lse = lane_index() % 4 == 0 && softmax.row[which] < head.rows;
        factors[which] = FINISH_ROW(softmax.row[which], softmax.largest[which], softmax.sum[which], stores_lse);
    }
    store_rows<VALUE_SIZE>(staging + warp * STAGING_BYTES, out + row_offset(head, out_strides, own_top * group + member), out_strides.token,
                           (i32)queries - own_top, sizes.value_size,
                           [&](i32 i) { return factor_pair(totals[i] * factors[half_of_sum(i)], totals[i + 1] * factors[half_of_sum(i)]); });
}
