// A block writes the first k elements of one row, in order.

typedef struct {
    i64 rows, length, k, ascending, x_stride, out_stride;
} Problem;

KERNEL void topk(GLOBAL const STORED(SCORES)* RESTRICT x, Axes x_rows, GLOBAL STORED(SCORES)* RESTRICT values,
                 GLOBAL i64* indices, Axes out_rows, Axes row_shape, Problem problem) {
    SHARED Ranked scratch[THREADS];
    i64 row = min(block_index(), problem.rows - 1);
    Scores scores = {x + offset_of(row_shape, x_rows, row), problem.length, problem.x_stride, problem.ascending != 0, false, 0};
    Ranked own = first_of_share(scores);
    for (i64 rank = 0; rank < problem.k; rank++) {
        Ranked next = take_next(&own, scores, scratch);
        if (thread_index() == 0 && row == block_index()) {
            i64 offset = offset_of(row_shape, out_rows, row) + rank * problem.out_stride;
            values[offset] = scores.start[next.index * scores.stride];
            if (HAS_INDICES) indices[offset] = next.index;
        }
    }
}
