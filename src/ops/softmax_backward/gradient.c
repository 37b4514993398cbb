// dx = y * (dy - sum(dy * y)) in each row, or with LOGARITHM dy - exp(y) * sum(dy).

KERNEL void softmax_backward(Rows rows, Axes row_shape, Axes column_shape,
                             GLOBAL const STORED(X)* RESTRICT y, Axes y_rows, Axes y_columns,
                             GLOBAL STORED(OUT)* RESTRICT out, Axes out_rows, Axes out_columns,
                             GLOBAL const STORED(DY)* RESTRICT dy, Axes dy_rows, Axes dy_columns,
                             GLOBAL work_t* sums) {
    SHARED work_t scratch[THREADS];
    Share share = own_share(rows);
    OPEN_PARTS(work_t, sums);
    y += offset_of(row_shape, y_rows, share.row), dy += offset_of(row_shape, dy_rows, share.row);
    HOLD(X, outputs, y, y_columns);
    HOLD(DY, gradients, dy, dy_columns);

    work_t sum = 0;
    if (STAGE != FINISH_PARTS) {
        EACH_HELD(i, share) sum += VALUE(DY, gradients, i) * (LOGARITHM ? 1 : VALUE(X, outputs, i));
        END_PASS(X, outputs);
        END_PASS(DY, gradients);
        sum = sum_across(sum, LANES, scratch);
    }
    PUBLISH(sum);

    if (MERGES_PARTS) {
        sum = 0;
        EACH_PART(part) sum += parts[part];
        sum = OF_ALL_PARTS(COMBINE_SUM, sum);
    }
    out += offset_of(row_shape, out_rows, share.row);
    EACH_CHUNK(chunk, share) {
        work_t results[VECTOR];
        UNROLL for (i32 lane = 0; lane < VECTOR; lane++) {
            const work_t output = VALUE(X, outputs, chunk * VECTOR + lane), gradient = VALUE(DY, gradients, chunk * VECTOR + lane);
            results[lane] = LOGARITHM ? gradient - quick_exp(output) * sum : output * (gradient - sum);
        }
        STORE_VECTOR(OUT, VECTOR, out + chunk_offset(share, chunk, column_shape, out_columns), results);
    }
}
