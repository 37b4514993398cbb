// The gradient of pooling, without atomics. A window's note is the place of its maximum within the
// image, or the share of its gradient that each tap of an average gets.

#define ARGUMENTS                                                \
    Numbering elements, Window window, Numbering taps,           \
    GLOBAL const STORED(DY)* RESTRICT dy, Steps dy_steps,        \
    GLOBAL STORED(NOTES)* RESTRICT notes, Steps note_steps

FUNCTION index_t place_in_image(Window window, Digits input) {
    index_t place = 0;
    UNROLL_AXES for (i32 axis = SPATIAL - 1; axis >= 0; axis--) place = place * (index_t)window.axes[axis].inputs + input.of[axis];
    return place;
}

KERNEL void note_windows(ARGUMENTS, GLOBAL const STORED(X)* RESTRICT x, Steps x_steps) {
    if (global_index() >= elements.count) return;
    Digits output = element_of(elements, global_index()), input;
    if (KIND != Max) {
        work_t share = LOAD(DY, dy, offset_at(output, dy_steps)) / divisor_of(window, output);
        STORE(NOTES, notes, offset_at(output, note_steps), share);
        return;
    }
    index_t winner = -1;
    work_t largest = 0;
    for (index_t tap = 0; tap < (index_t)taps.count; tap++) {
        if (!find_tap(&input, window, taps, output, tap)) continue;
        work_t value = LOAD(X, x, offset_at(input, x_steps));
        if (winner < 0 || value > largest || value != value) largest = value, winner = place_in_image(window, input);
    }
    notes[offset_at(output, note_steps)] = winner;
}

// Whether the window at `output`, which spans `input`, has a tap on it.
FUNCTION bool has_tap_on(WindowAxis axis, index_t output, index_t input) {
    return axis.dilation <= 1 || (input - input_along(axis, output, 0)) % (index_t)axis.dilation == 0;
}

#define EACH_WINDOW(axis)                                                                      \
    for (output.of[axis] = first[axis]; output.of[axis] <= last[axis]; output.of[axis]++)      \
        if (axis >= SPATIAL || has_tap_on(window.axes[axis], output.of[axis], input.of[axis]))

KERNEL void gather_gradients(ARGUMENTS, GLOBAL STORED(X)* RESTRICT dx, Steps dx_steps) {
    if (global_index() >= elements.count) return;
    Digits input = element_of(elements, global_index()), output = input;
    index_t first[3] = {0, 0, 0}, last[3] = {0, 0, 0}, place = place_in_image(window, input);
    UNROLL_AXES for (i32 axis = 0; axis < SPATIAL; axis++) {
        WindowAxis along = window.axes[axis];
        index_t padded = input.of[axis] + (index_t)along.before, span = (along.taps - 1) * along.dilation;
        first[axis] = padded > span ? (padded - span - 1) / (index_t)along.stride + 1 : 0;
        last[axis] = min(padded / (index_t)along.stride, (index_t)along.outputs - 1);
    }
    work_t sum = 0;
    EACH_WINDOW(2) EACH_WINDOW(1) EACH_WINDOW(0) {
        if (KIND != Max) sum += LOAD(NOTES, notes, offset_at(output, note_steps));
        else if (notes[offset_at(output, note_steps)] == place) sum += LOAD(DY, dy, offset_at(output, dy_steps));
    }
    STORE(X, dx, offset_at(input, dx_steps), sum);
}
