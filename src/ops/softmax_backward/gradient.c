// dx = y * (dy - sum(dy * y)) in each row, or with LOGARITHM dy - exp(y) * sum(dy).

KERNEL void softmax_backward(Rows rows, Axes row_shape, Axes column_shape,
                             GLOBAL const STORED(X)* RESTRICT y, Axes y_rows, Axes y_columns,
                             GLOBAL STORED(OUT)* RESTRICT out, Axes out_rows, Axes out_columns,
                             GLOBAL const STORED(DY)* RESTRICT dy, Axes dy_rows, Axes dy_columns,
                             GLOBAL work_t* sums) {
    SHARED work_t scratch[THREADS];
    Share share = own_share(rows);
    GLOBAL work_t* parts = sums + share.row * rows.parts;
    work_t outputs[HELD], gradients[HELD];
    LOAD_HELD(X, outputs, share, y + offset_of(row_shape, y_rows, share.row), column_shape, y_columns);
    LOAD_HELD(DY, gradients, share, dy + offset_of(row_shape, dy_rows, share.row), column_shape, dy_columns);

    work_t sum = 0;
    if (STAGE == FINISH_PARTS) {
        EACH_PART(part, rows) sum += parts[part];
    } else {
        EACH_HELD(i, share) sum += LOGARITHM ? gradients[i] : gradients[i] * outputs[i];
    }
    sum = sum_across(sum, LANES, scratch);

    if (STAGE == SUMMARISE_PARTS) {
        if (thread_index() == 0 && share.remaining > 0) parts[share.part] = sum;
        return;
    }
    EACH_HELD(i, share) {
        gradients[i] = LOGARITHM ? gradients[i] - quick_exp(outputs[i]) * sum : outputs[i] * (gradients[i] - sum);
    }
    out += offset_of(row_shape, out_rows, share.row);
    EACH_CHUNK(chunk, share) {
        STORE_VECTOR(OUT, VECTOR, out + chunk_offset(share, chunk, column_shape, out_columns), gradients + chunk * VECTOR);
    }
}
