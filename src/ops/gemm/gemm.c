// out = activate(alpha * scale_a * scale_b * (a b) + beta * c + bias), for matrices with any strides.

typedef struct {
    i64 batches, m, n, k;
#if SPLIT_AXIS
    // The batches are groups, which share out the rows (axis 1) or the columns (axis 2).
    i64 first_group, bounds[33];
#endif
} Sizes;

// One thread's way through a factor.
typedef struct {
    i64 line_stride, term_stride, terms;
    // From the thread's own line to the factor's last.
    i32 lines_left;
} Walk;

struct Left {
    GLOBAL const STORED(A)* line;
    Walk walk;
};

struct Right {
    GLOBAL const STORED(B)* line;
    Walk walk;
};

FUNCTION Walk walk_of(i64 line_stride, i64 term_stride, i64 terms, i64 lines_left) {
    Walk walk = {line_stride, term_stride, terms, (i32)min(lines_left, (i64)TILE)};
    return walk;
}

// With _IN_VECTORS the four are neighbours in memory, and all inside the factor or all outside.
#define FETCH(T, words, line, walk, term)                                                          \
    if (T##_IN_VECTORS) {                                                                          \
        UNROLL for (i32 i = 0; i < WORDS(T, 4); i++) words[i] = 0;                                 \
        if (walk.lines_left > 0 && term < walk.terms)                                              \
            READ_WORDS(T, 4, words, line + (T##_ALONG_TERMS ? term : term * walk.term_stride));    \
    } else {                                                                                       \
        UNROLL for (i32 i = 0; i < 4; i++) {                                                       \
            i32 down = T##_ALONG_TERMS ? 0 : i;                                                    \
            i64 along = term + (T##_ALONG_TERMS ? i : 0);                                          \
            bool inside = down < walk.lines_left && along < walk.terms;                            \
            SET_LANE(T, words, i, inside ? line[down * walk.line_stride + along * walk.term_stride] : 0); \
        }                                                                                          \
    }

FUNCTION void fetch_left(u32* words, const Left* left, i64 term) { FETCH(A, words, left->line, left->walk, term) }
FUNCTION void fetch_right(u32* words, const Right* right, i64 term) { FETCH(B, words, right->line, right->walk, term) }

#define TO_BATCH(pointer) pointer += offset_of(batch_shape, pointer##_strides.batch, batch)

KERNEL void gemm(Axes batch_shape,
                 GLOBAL const STORED(A)* RESTRICT a, Strides a_strides,
                 GLOBAL const STORED(B)* RESTRICT b, Strides b_strides,
                 EPILOGUE_ARGUMENTS, Sizes sizes) {
    SHARED Panels panels;
    u64 down = (u64)(sizes.m + TILE - 1) / TILE, across = (u64)(sizes.n + TILE - 1) / TILE;
    u64 strip = (u64)block_index() / across, batch = strip / down;
    i64 first_row = (strip - batch * down) * TILE, first_column = (block_index() - strip * across) * TILE;
    // A surplus block finds no rows.
    i64 m = batch < sizes.batches ? sizes.m : 0, n = sizes.n;
#if SPLIT_AXIS
    if (m > 0) {
        i64 start = sizes.bounds[batch], end = sizes.bounds[batch + 1];
        if (SPLIT_AXIS == 1) first_row += start, m = end;
        if (SPLIT_AXIS == 2) first_column += start, n = end;
    }
    batch += sizes.first_group;
    if (first_row >= m || first_column >= n) return;
#endif

    TO_BATCH(a), TO_BATCH(b);
    i64 a_line = first_row + own_line(A_ALONG_TERMS), b_line = first_column + own_line(B_ALONG_TERMS);
    Left left = {a + a_line * a_strides.row, walk_of(a_strides.row, a_strides.column, sizes.k, m - a_line)};
    Right right = {b + b_line * b_strides.column, walk_of(b_strides.column, b_strides.row, sizes.k, n - b_line)};
    sum_t sums[SPAN][SPAN];
    multiply_tile(sums, &panels, &left, &right, sizes.k);

    TO_BATCH(out), TO_BATCH(c), TO_BATCH(bias), TO_BATCH(scale_a), TO_BATCH(scale_b);
    UNROLL for (i32 i = 0; i < SPAN; i++) {
        UNROLL for (i32 run = 0; run < SPAN; run += 4) {
            i64 row = first_row + row_of_sum(i), first = first_column + column_of_sum(run);
            if (row >= m || first >= n) continue;
            work_t results[4];
            UNROLL for (i32 j = 0; j < 4; j++) {
                i64 column = first + j;
                if (!OUT_IN_VECTORS && column >= n) continue;
                FINISH(results[j], sums[i][run + j])
                if (!OUT_IN_VECTORS) STORE(OUT, out, PLACE(out), results[j]);
            }
            if (OUT_IN_VECTORS) STORE_VECTOR(OUT, 4, out + row * out_strides.row + first, results);
        }
    }
}
