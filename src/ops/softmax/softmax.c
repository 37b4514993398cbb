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
    GLOBAL Summary* parts = summaries + share.row * rows.parts;
    work_t values[HELD];
    LOAD_HELD(X, values, share, x + offset_of(row_shape, x_rows, share.row), column_shape, x_columns);

    work_t largest = -INFINITE, sum = 0;
    if (STAGE == FINISH_PARTS) {
        EACH_PART(part, rows) largest = fmax(largest, parts[part].largest);
    } else {
        EACH_HELD(i, share) largest = fmax(largest, values[i]);
    }
    largest = max_across(largest, LANES, scratch);

    work_t shift = shift_for(largest);
    EACH_HELD(i, share) {
        work_t power = quick_exp(values[i] - shift);
        values[i] = LOGARITHM ? values[i] - shift : power;
        if (STAGE != FINISH_PARTS) sum += power;
    }
    if (STAGE == FINISH_PARTS) {
        EACH_PART(part, rows) sum += parts[part].sum * quick_exp(parts[part].largest - shift);
    }
    sum = sum_across(sum, LANES, scratch);

    if (STAGE == SUMMARISE_PARTS) {
        Summary summary = {largest, sum};
        if (thread_index() == 0 && share.remaining > 0) parts[share.part] = summary;
        return;
    }
    work_t correction = LOGARITHM ? log(sum) : quick_reciprocal(sum);
    EACH_HELD(i, share) values[i] = LOGARITHM ? values[i] - correction : values[i] * correction;
    out += offset_of(row_shape, out_rows, share.row);
    EACH_CHUNK(chunk, share) {
        STORE_VECTOR(OUT, VECTOR, out + chunk_offset(share, chunk, column_shape, out_columns), values + chunk * VECTOR);
    }
}
