// Adds up the slices of a convolution that was cut along its terms, in a fixed order.

KERNEL void add_slices(OUTPUT_ARGUMENTS, GLOBAL const STORED(PARTIALS)* RESTRICT partials) {
    i64 sums = groups * rows.count * columns.count;
    if (global_index() >= sums) return;
    distance_t index = global_index(), strip = index / (distance_t)columns.count;
#if WHOLE_SUMS
    i32 sum = 0;
    for (i32 slice = 0; slice < (i32)slices; slice++) sum += partials[slice * sums + index];
#else
    work_t sum = 0;
    for (i32 slice = 0; slice < (i32)slices; slice++) sum += LOAD(PARTIALS, partials, slice * sums + index);
#endif
    index_t group = strip / (distance_t)rows.count, row = strip % (distance_t)rows.count;
    Place place = place_of(rows, columns, group, row, index % (distance_t)columns.count);
    STORE(OUT, out, offset_in(out_layout, place), RESULT(sum, place));
}
