// Multiplies each expert's rows by its weights. Every expert has tiles for all the tokens, and skips those
// that it does not need.

typedef struct {
    i64 experts, tokens, n, k;
} Sizes;

KERNEL void product(Axes batch_shape, FACTOR_ARGUMENTS, GLOBAL const i32* RESTRICT bounds, GLOBAL STORED(OUT)* RESTRICT out, Sizes sizes) {
    SHARED Panels panels;
    const i64 down = (sizes.tokens + TILE - 1) / TILE, across = (sizes.n + TILE - 1) / TILE;
    const i64 expert = min(block_index() / (down * across), sizes.experts), end = bounds[min(expert + 1, sizes.experts)];
    const i64 top = bounds[expert] + block_index() / across % down * TILE, leftmost = block_index() % across * TILE;
    if (top >= end) return;

    const i64 own_row = top + own_line(true), line = leftmost + own_line(true);
    Left left = OPEN_LEFT(0, own_row, end, sizes.k);
    Right right = OPEN_RIGHT(expert, line, sizes.n, sizes.k);
    sum_t sums[SPAN][SPAN];
    multiply_tile(sums, &panels, &left, &right, sizes.k);

    UNROLL for (i32 i = 0; i < SPAN; i++) {
        UNROLL for (i32 j = 0; j < SPAN; j++) {
            const i64 row = top + row_of_sum(i), column = leftmost + column_of_sum(j);
            if (row < end && column < sizes.n) STORE(OUT, out, row * sizes.n + column, sums[i][j]);
        }
    }
}
