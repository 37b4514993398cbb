// What nms does before and after the suppression.

typedef struct {
    i64 image_stride, box_stride, number_stride, centred;
} Written;

KERNEL void find_corners(Groups groups, GLOBAL const STORED(SCORES)* RESTRICT numbers, Written written,
                         GLOBAL Box* RESTRICT boxes) {
    i64 index = global_index();
    if (index >= groups.images * groups.boxes) return;
    numbers += index / groups.boxes * written.image_stride + index % groups.boxes * written.box_stride;
    work_t a = LOAD(SCORES, numbers, 0), b = LOAD(SCORES, numbers, written.number_stride);
    work_t c = LOAD(SCORES, numbers, 2 * written.number_stride), d = LOAD(SCORES, numbers, 3 * written.number_stride);
    Box centred = {a - c / 2, b - d / 2, a + c / 2, b + d / 2};
    Box cornered = {fmin(b, d), fmin(a, c), fmax(b, d), fmax(a, c)};
    boxes[index] = written.centred ? centred : cornered;
}

// A thread writes a row, and one more writes the count.
KERNEL void list_indices(Groups groups, GLOBAL const Ranked* kept, GLOBAL const i64* counts,
                         GLOBAL i64* out, GLOBAL i64* count, i64 counted) {
    i64 row = global_index(), rank = row, rows = groups.images * groups.classes * groups.most_kept;
    if (row > rows) return;
    i64 group = group_of_row(groups, counts, &rank);
    if (row == rows) {
        if (counted) *count = rows - rank;
        return;
    }
    out[3 * row] = group < 0 ? -1 : group / groups.classes;
    out[3 * row + 1] = group < 0 ? -1 : group % groups.classes;
    out[3 * row + 2] = group < 0 ? -1 : kept[group * groups.most_kept + rank].index;
}
