// What pooling and its gradient share.

enum { Max, Average, AverageWithPadding };

// The number of taps that the window at `output` averages, at least 1.
FUNCTION work_t divisor_of(Window window, Digits output) {
    work_t product = 1;
    UNROLL_AXES for (i32 axis = 0; axis < SPATIAL; axis++) {
        WindowAxis along = window.axes[axis];
        index_t count = 0;
        for (index_t tap = 0; tap < (index_t)along.taps; tap++) {
            index_t input = input_along(along, output.of[axis], tap);
            count += KIND == Average ? is_within(input, along.inputs) : input < (index_t)(along.inputs + along.after);
        }
        product *= count;
    }
    return larger(product, 1);
}
