// Adds up the slices of a product that was cut along its terms, in a fixed order.

KERNEL void add_slices(EPILOGUE_ARGUMENTS, GLOBAL const STORED(PARTIALS)* RESTRICT partials,
                       i64 slices, i64 m, i64 n) {
    i64 index = global_index(), row = index / n, column = index % n;
    if (row >= m) return;
    work_t sum = 0, result;
    for (i64 slice = 0; slice < slices; slice++) sum += LOAD(PARTIALS, partials, slice * m * n + index);
    FINISH(result, sum)
    STORE(OUT, out, PLACE(out), result);
}
