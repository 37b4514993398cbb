// Greedy suppression, with a block for each class of each image.

typedef struct {
    i64 images, classes, box_classes, boxes, most_kept;
} Groups;

typedef struct {
    work_t left, top, right, bottom;
} Box;

typedef struct {
    i64 image_stride, class_stride, box_stride, background, most_visited;
} Walk;

// Where a group's boxes start among all the boxes.
FUNCTION i64 first_box(Groups groups, i64 group) {
    return (groups.box_classes == 1 ? group / groups.classes : group) * groups.boxes;
}

// Finds a row of the output, in which the groups' kept boxes follow each other. Gives its group and
// leaves its rank there. Past them all it gives -1, and leaves the distance from their end.
FUNCTION i64 group_of_row(Groups groups, GLOBAL const i64* counts, i64* row) {
    for (i64 group = 0; group < groups.images * groups.classes; group++) {
        if (*row < counts[group]) return group;
        *row -= counts[group];
    }
    return -1;
}

FUNCTION work_t intersection_over_union(Box a, Box b) {
    work_t width = fmin(a.right, b.right) - fmax(a.left, b.left), height = fmin(a.bottom, b.bottom) - fmax(a.top, b.top);
    if (!(width > 0 && height > 0)) return 0;
    work_t both = (a.right - a.left) * (a.bottom - a.top) + (b.right - b.left) * (b.bottom - b.top);
    return width * height / (both - width * height);
}

FUNCTION bool any_across(bool own, LOCAL i32* flag) {
    if (thread_index() == 0) *flag = 0;
    BARRIER();
    if (own) *flag = 1;
    BARRIER();
    return *flag != 0;
}

KERNEL void suppress(Groups groups, GLOBAL const STORED(SCORES)* RESTRICT all_scores, Walk walk,
                     work_t least_score, work_t threshold, work_t eta,
                     GLOBAL const Box* RESTRICT boxes, GLOBAL Ranked* kept, GLOBAL i64* counts) {
    SHARED Ranked scratch[THREADS];
    SHARED i32 flag[1];
    i64 group = block_index(), label = group % groups.classes;
    bool exists = group < groups.images * groups.classes;
    Scores scores = {all_scores + group / groups.classes * walk.image_stride + label * walk.class_stride,
                     exists && label != walk.background ? groups.boxes : 0, walk.box_stride, false, true, least_score};
    boxes += first_box(groups, group);
    kept += group * groups.most_kept;

    Ranked own = first_of_share(scores);
    i64 count = 0;
    for (i64 visited = 0; visited < walk.most_visited && count < groups.most_kept; visited++) {
        Ranked next = take_next(&own, scores, scratch);
        if (next.index < 0) break;
        // Each entry of `kept` is written and read by one thread, so it needs no fence.
        bool overlaps = false;
        for (i64 earlier = thread_index(); earlier < count; earlier += THREADS) {
            overlaps |= intersection_over_union(boxes[next.index], boxes[kept[earlier].index]) > threshold;
        }
        if (!any_across(overlaps, flag)) {
            if (count % THREADS == thread_index()) kept[count] = next;
            count++;
            if (threshold > 0.5f) threshold *= eta;
        }
    }
    if (exists && thread_index() == 0) counts[group] = count;
}
