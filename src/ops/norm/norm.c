// The layer norm of each row, or without CENTRED its RMS norm. The variance is taken about the mean
// in a second pass over the registers: mean(x^2) - mean(x)^2 would cancel.

typedef struct {
    work_t mean;
    // Of (x - mean)^2.
    work_t squares;
} Summary;

FUNCTION work_t length_of_part(Rows rows, i64 part) { return (work_t)min(rows.length - part * PART, (i64)PART); }

#define LOAD_PARAMETERS(chunk)                                                                                              \
    do {                                                                                                                    \
        if (HAS_SCALE) LOAD_VECTOR(SCALE, VECTOR, scales, scale + chunk_offset(share, chunk, column_shape, scale_columns)); \
        if (HAS_BIAS) LOAD_VECTOR(BIAS, VECTOR, biases, bias + chunk_offset(share, chunk, column_shape, bias_columns));     \
    } while (0)

KERNEL void normalise(Rows rows, Axes row_shape, Axes column_shape,
                      GLOBAL const STORED(X)* RESTRICT x, Axes x_rows, Axes x_columns,
                      GLOBAL STORED(OUT)* RESTRICT out, Axes out_rows, Axes out_columns,
                      GLOBAL const STORED(SCALE)* RESTRICT scale, Axes scale_columns,
                      GLOBAL const STORED(BIAS)* RESTRICT bias, Axes bias_columns,
                      GLOBAL STORED(MEAN)* means, GLOBAL STORED(INVERSE)* inverses, Axes moment_rows,
                      work_t eps, GLOBAL Summary* summaries) {
    SHARED work_t scratch[THREADS];
    Share share = own_share(rows);
    OPEN_PARTS(Summary, summaries);
    x += offset_of(row_shape, x_rows, share.row);
    HOLD(X, words, x, x_columns);
    // A thread has one chunk where rows are few. The time is then that of its waits, so it asks for all at once.
    work_t scales[VECTOR], biases[VECTOR];
    if (CHUNKS == 1 && share.remaining > 0) LOAD_PARAMETERS(0);

    Summary own = {0, 0};
    if (STAGE != FINISH_PARTS) {
        if (CENTRED) {
            EACH_HELD(i, share) own.mean += VALUE(X, words, i);
            END_PASS(X, words);
            own.mean = sum_across(own.mean, LANES, scratch) / length_of_part(rows, share.part);
        }
        EACH_HELD(i, share) own.squares += (VALUE(X, words, i) - own.mean) * (VALUE(X, words, i) - own.mean);
        END_PASS(X, words);
        own.squares = sum_across(own.squares, LANES, scratch);
    }
    PUBLISH(own);

    work_t mean = own.mean, squares = own.squares;
    if (MERGES_PARTS) {
        mean = squares = 0;
        if (CENTRED) {
            EACH_PART(part) mean += parts[part].mean * length_of_part(rows, part);
            mean = OF_ALL_PARTS(COMBINE_SUM, mean) / (work_t)rows.length;
        }
        EACH_PART(part) {
            const work_t apart = CENTRED ? parts[part].mean - mean : 0;
            squares += parts[part].squares + apart * apart * length_of_part(rows, part);
        }
        squares = OF_ALL_PARTS(COMBINE_SUM, squares);
    }
    work_t inverse_deviation = rsqrt(squares * quick_reciprocal((work_t)rows.length) + eps);
    if (share.first_column == 0 && share.remaining > 0) {
        if (HAS_MEAN) STORE(MEAN, means, offset_of(row_shape, moment_rows, share.row), mean);
        if (HAS_INVERSE) STORE(INVERSE, inverses, offset_of(row_shape, moment_rows, share.row), inverse_deviation);
    }
    out += offset_of(row_shape, out_rows, share.row);
    EACH_CHUNK(chunk, share) {
        work_t results[VECTOR];
        if (CHUNKS > 1) LOAD_PARAMETERS(chunk);
        UNROLL for (i32 lane = 0; lane < VECTOR; lane++) {
            results[lane] = (VALUE(X, words, chunk * VECTOR + lane) - mean) * inverse_deviation;
            if (HAS_SCALE) results[lane] *= scales[lane];
            if (HAS_BIAS) results[lane] += biases[lane];
        }
        STORE_VECTOR(OUT, VECTOR, out + chunk_offset(share, chunk, column_shape, out_columns), results);
    }
}
