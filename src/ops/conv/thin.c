// A convolution with few filters in a group, such as a depthwise one: each thread adds one slice of the
// terms of one sum. Slices interleave, so that neighbouring threads read neighbouring elements.

#if WHOLE_SUMS
typedef i32 sum_t;
#else
typedef work_t sum_t;
#endif

// Takes the innermost digit off `index`.
FUNCTION index_t next_digit(distance_t* index, i64 size) {
    if (size == 1) return 0;
    index_t digit = *index % (distance_t)size;
    *index /= (distance_t)size;
    return digit;
}

KERNEL void convolve_thin(OUTPUT_ARGUMENTS, FACTOR_ARGUMENTS) {
    i64 sums = groups * rows.count * columns.count;
    if (global_index() >= slices * sums) return;
    distance_t index = global_index();
    index_t innermost = next_digit(&index, GROUPS_INNERMOST ? groups : slices);
    index_t column = next_digit(&index, columns.count), row = next_digit(&index, rows.count);
    index_t group = GROUPS_INNERMOST ? innermost : (index_t)index, slice = GROUPS_INNERMOST ? (index_t)index : innermost;

    Share a_line = share_of_line(rows, a_layout, edges, group, row);
    Share b_line = share_of_line(columns, b_layout, edges, group, column);
    sum_t sum = 0;
    for (index_t term = slice; term < (index_t)terms.count; term += (index_t)slices) {
        Share a_term = share_of_term(terms, a_layout.second, edges, term, A_FLAT_TERMS);
        Share b_term = share_of_term(terms, b_layout.second, edges, term, B_FLAT_TERMS);
        sum_t left = is_inside(edges, a_line, a_term, A_PADDED) ? (sum_t)LOAD(A, a, a_line.offset + a_term.offset) : 0;
        sum_t right = is_inside(edges, b_line, b_term, B_PADDED) ? (sum_t)LOAD(B, b, b_line.offset + b_term.offset) : 0;
        sum += left * right;
    }
    Place place = place_of(rows, columns, group, row, column);
    STORE(OUT, out, slice * sums + offset_in(out_layout, place), RESULT(sum, place));
}
