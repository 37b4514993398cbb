// A thread writes one coordinate of one box, and its variance.

typedef struct {
    i64 count, columns, boxes, clips;
} Problem;

// The bits of `work_t` values. Lengths are shares of the image, across and then down.
typedef struct {
    i64 steps[2], variances[4], reaches[2 * MOST_BOXES];
} Numbers;

#if WORK_IS_F64
#define NUMBER(bits) double_of_bits((u64)(bits))
#else
#define NUMBER(bits) float_of_bits((u32)(bits))
#endif

KERNEL void prior_box(GLOBAL STORED(OUT)* out, Problem problem, Numbers numbers, work_t offset) {
    i64 position = global_index();
    if (position >= problem.count) return;
    i64 side = position % 4, axis = side % 2, box = position / 4 % problem.boxes, cell = position / 4 / problem.boxes;
    work_t centre = ((axis == 0 ? cell % problem.columns : cell / problem.columns) + offset) * NUMBER(numbers.steps[axis]);
    work_t reach = NUMBER(numbers.reaches[2 * box + axis]);
    work_t value = side < 2 ? centre - reach : centre + reach;
    STORE(OUT, out, position, problem.clips ? smaller(larger(value, 0), 1) : value);
    STORE(OUT, out, problem.count + position, NUMBER(numbers.variances[side]));
}
