// What detection_output does before and after the suppression.

enum { Corner, CenterSize, CornerSize };

KERNEL void decode(Groups groups, GLOBAL const STORED(SCORES)* RESTRICT locations,
                   GLOBAL const STORED(PRIORS)* RESTRICT priors, i64 code, i64 variance_encoded,
                   GLOBAL Box* RESTRICT boxes) {
    i64 index = global_index();
    if (index >= groups.images * groups.box_classes * groups.boxes) return;
    i64 prior = index % groups.boxes, group = index / groups.boxes;
    locations += ((group / groups.box_classes * groups.boxes + prior) * groups.box_classes + group % groups.box_classes) * 4;
    work_t sides[4], moves[4];
    UNROLL for (i32 side = 0; side < 4; side++) {
        sides[side] = LOAD(PRIORS, priors, 4 * prior + side);
        moves[side] = LOAD(SCORES, locations, side);
        if (!variance_encoded) moves[side] *= LOAD(PRIORS, priors, 4 * (groups.boxes + prior) + side);
    }
    UNROLL for (i32 axis = 0; axis < 2; axis++) {
        work_t size = code == Corner ? 1 : sides[axis + 2] - sides[axis];
        work_t centre = (sides[axis] + sides[axis + 2]) / 2 + moves[axis] * size, reach = exp(moves[axis + 2]) * size / 2;
        sides[axis] = code == CenterSize ? centre - reach : sides[axis] + moves[axis] * size;
        sides[axis + 2] = code == CenterSize ? centre + reach : sides[axis + 2] + moves[axis + 2] * size;
    }
    Box box = {sides[0], sides[1], sides[2], sides[3]};
    boxes[index] = box;
}

// Whether fewer than `limit` boxes of the image precede the one with this rank in its group.
FUNCTION bool remains(Groups groups, GLOBAL const Ranked* kept, GLOBAL const i64* counts, i64 limit, i64 group, i64 rank) {
    if (rank >= counts[group]) return false;
    work_t score = kept[group * groups.most_kept + rank].score;
    i64 first = group - group % groups.classes, before = rank;
    for (i64 other = first; other < first + groups.classes && before < limit; other++) {
        i64 low = 0, high = other == group ? 0 : counts[other];
        while (low < high) {
            i64 middle = (low + high) / 2;
            work_t rival = kept[other * groups.most_kept + middle].score;
            if (rival > score || (rival == score && other < group)) low = middle + 1;
            else high = middle;
        }
        before += low;
    }
    return before < limit;
}

// A thread tries one count for one group. The boxes that remain are a group's first, so one count fits.
KERNEL void limit_counts(Groups groups, GLOBAL const Ranked* kept, GLOBAL const i64* counts, i64 limit,
                         GLOBAL i64* limited) {
    i64 group = global_index() / (groups.most_kept + 1), count = global_index() % (groups.most_kept + 1);
    if (group >= groups.images * groups.classes || remains(groups, kept, counts, limit, group, count)) return;
    if (count == 0 || remains(groups, kept, counts, limit, group, count - 1)) limited[group] = count;
}

// A thread writes a row, and one more writes the count.
KERNEL void list_detections(Groups groups, GLOBAL const Box* boxes, GLOBAL const Ranked* kept, GLOBAL const i64* counts,
                            GLOBAL work_t* out, i64 rows, GLOBAL i64* count, i64 counted) {
    i64 row = global_index(), rank = row;
    if (row > rows) return;
    i64 group = group_of_row(groups, counts, &rank);
    if (row == rows) {
        if (counted) *count = rows - rank;
        return;
    }
    out += 7 * row;
    if (group < 0) {
        for (i32 column = 0; column < 7; column++) out[column] = -1;
        return;
    }
    Ranked entry = kept[group * groups.most_kept + rank];
    Box box = boxes[first_box(groups, group) + entry.index];
    out[0] = group / groups.classes, out[1] = group % groups.classes, out[2] = entry.score;
    out[3] = box.left, out[4] = box.top, out[5] = box.right, out[6] = box.bottom;
}
