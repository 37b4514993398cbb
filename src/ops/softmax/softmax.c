// Softmax, or with LOGARITHM its logarithm, of each row.

typedef struct {
    work_t largest;
    // Of exp(x - largest).
    work_t sum;
} Summary;

// A part that holds only -inf must add nothing to its row, and -inf - -inf is NaN.
FUNCTION work_t shift_for(work_t largest) { return largest == -INFINITE ? 0 : largest; }

KERNEL void softmax(Rows rows, Axes row_shape, Axes column_shape,
                    GLOBAL const STORED(X)* RESTRICT x, Axes x_rows, Axes x_columns,
                    GLOBAL STORED(OUT)* RESTRICT out, Axes out_rows, Axes out_columns,
                    GLOBAL Summary* summaries) {
    SHARED work_t scratch[THREADS];
    Share share = own_share(rows);
    OPEN_PARTS(Summary, summaries);
    x += offset_of(row_shape, x_rows, share.row);
    HOLD(X, words, x, x_columns);

    Summary own = {-INFINITE, 0};
    if (STAGE != FINISH_PARTS) {
        EACH_HELD(i, share) own.largest = fmax(own.largest, VALUE(X, words, i));
        END_PASS(X, words);
        own.largest = max_across(own.largest, LANES, scratch);
        EACH_HELD(i, share) own.sum += quick_exp(VALUE(X, words, i) - shift_for(own.largest));
        END_PASS(X, words);
        own.sum = sum_across(own.sum, LANES, scratch);
    }
    PUBLISH(own);

    Summary whole = own;
    if (MERGES_PARTS) {
        EACH_PART(part) whole.largest = fmax(whole.largest, parts[part].largest);
        whole.largest = OF_ALL_PARTS(COMBINE_MAX, whole.largest), whole.sum = 0;
        EACH_PART(part) whole.sum += parts[part].sum * quick_exp(parts[part].largest - shift_for(whole.largest));
        whole.sum = OF_ALL_PARTS(COMBINE_SUM, whole.sum);
    }
    const work_t shift = shift_for(whole.largest);
    const work_t correction = LOGARITHM ? log(whole.sum) : quick_reciprocal(whole.sum);
    out += offset_of(row_shape, out_rows, share.row);
    EACH_CHUNK(chunk, share) {
        work_t results[VECTOR];
        UNROLL for (i32 lane = 0; lane < VECTOR; lane++) {
            const work_t value = VALUE(X, words, chunk * VECTOR + lane) - shift;
            results[lane] = LOGARITHM ? value - correction : quick_exp(value) * correction;
        }
        STORE_VECTOR(OUT, VECTOR, out + chunk_offset(share, chunk, column_shape, out_columns), results);
    }
}
