// out = the maximum of each cell of a grid over each region. A thread takes one cell of one channel.

typedef struct {
    i64 images, height, width, rows, columns;
} Sizes;

typedef struct {
    index_t start, end;
} Span;

FUNCTION i32 whole(float value) { return (i32)fmin(fmax(value, -FARTHEST), FARTHEST); }

FUNCTION Span cell(float low, float high, i64 index, i64 cells, i64 size) {
    i64 first = whole(round(low)), extent = max(whole(round(high)) - first + 1, (i64)1);
    i64 start = first + index * extent / cells, end = first + ((index + 1) * extent + cells - 1) / cells;
    Span span = {(index_t)max(start, (i64)0), (index_t)min(end, size)};
    return span;
}

#define FIELD(field) ((float)LOAD(ROIS, rois, output.of[IMAGE] * roi_steps.of[1] + field * roi_steps.of[0]))

KERNEL void roi_pool(Numbering outputs, Sizes sizes, GLOBAL const STORED(X)* RESTRICT x, Steps x_steps,
                     GLOBAL const STORED(ROIS)* RESTRICT rois, Steps roi_steps,
                     GLOBAL STORED(OUT)* RESTRICT out, Steps out_steps, work_t spatial_scale) {
    if (global_index() >= outputs.count) return;
    Digits output = element_of(outputs, global_index()), input = output;
    float scale = (float)spatial_scale;
    Span rows = cell(FIELD(2) * scale, FIELD(4) * scale, output.of[1], sizes.rows, sizes.height);
    Span columns = cell(FIELD(1) * scale, FIELD(3) * scale, output.of[0], sizes.columns, sizes.width);
    input.of[IMAGE] = (whole(FIELD(0)) % sizes.images + sizes.images) % sizes.images;
    work_t largest = rows.start < rows.end && columns.start < columns.end ? -INFINITE : 0;
    for (input.of[1] = rows.start; input.of[1] < rows.end; input.of[1]++) {
        for (input.of[0] = columns.start; input.of[0] < columns.end; input.of[0]++)
            largest = larger(largest, LOAD(X, x, offset_at(input, x_steps)));
    }
    STORE(OUT, out, offset_at(output, out_steps), largest);
}
