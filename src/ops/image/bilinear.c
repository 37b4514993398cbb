// Each thread blends one element of the output, in the order of its memory.

typedef struct {
    i64 image, channel, row, column;
} Four;

typedef struct {
    // `lanes` channels lie side by side in the output: one, or all.
    i64 count, start, scale, lanes;
} Problem;

typedef struct {
    i64 first, second;
    work_t weight;
} Between;

// The offsets of the two elements round the place of `index`, and the weight of the second.
FUNCTION Between between(i64 index, i64 scale, i64 length, i64 stride) {
    i64 place = max(2 * index + 1 - scale, (i64)0), first = place / (2 * scale), rest = place - first * 2 * scale;
    Between result = {first * stride, min(first + (rest > 0), length - 1) * stride, (work_t)rest / (2 * scale)};
    return result;
}

FUNCTION work_t blend(work_t first, work_t second, work_t weight) { return first + weight * (second - first); }

KERNEL void bilinear(GLOBAL const STORED(X)* RESTRICT x, Four sizes, Four strides,
                     GLOBAL STORED(OUT)* RESTRICT out, Problem problem) {
    i64 position = global_index();
    if (position >= problem.count) return;
    i64 height = sizes.row * problem.scale, width = sizes.column * problem.scale;
    i64 pixel = position / problem.lanes, line = pixel / width;
    i64 plane = line / height * problem.lanes + position % problem.lanes;
    x += problem.start + plane / sizes.channel * strides.image + plane % sizes.channel * strides.channel;
    Between rows = between(line % height, problem.scale, sizes.row, strides.row);
    Between columns = between(pixel % width, problem.scale, sizes.column, strides.column);
    work_t upper = blend(LOAD(X, x, rows.first + columns.first), LOAD(X, x, rows.first + columns.second), columns.weight);
    work_t lower = blend(LOAD(X, x, rows.second + columns.first), LOAD(X, x, rows.second + columns.second), columns.weight);
    STORE(OUT, out, position, blend(upper, lower, rows.weight));
}
