// A window over an image of SPATIAL axes. Threads take an image's elements in the order of its memory,
// which CHANNELS_LAST gives. An element's digits are its column, row and depth, then these two:
enum { CHANNEL = 3, IMAGE = 4 };

// Tap t of output o reads input o * stride + t * dilation - before.
typedef struct {
    i64 inputs, outputs, taps, stride, dilation, before, after;
} WindowAxis;

typedef struct {
    WindowAxis axes[3];
} Window;

FUNCTION Digits element_of(Numbering elements, index_t index) {
    Digits digits = digits_of(elements, index, SPATIAL + 2), element;
    UNROLL_AXES for (i32 axis = 0; axis < 3; axis++) element.of[axis] = axis < SPATIAL ? digits.of[axis + CHANNELS_LAST] : 0;
    element.of[CHANNEL] = digits.of[CHANNELS_LAST ? 0 : SPATIAL];
    element.of[IMAGE] = digits.of[SPATIAL + 1];
    return element;
}

FUNCTION index_t input_along(WindowAxis axis, index_t output, index_t tap) {
    return output * (index_t)axis.stride + tap * (index_t)axis.dilation - (index_t)axis.before;
}

// Finds the element that a tap reads, and says whether it lies in the image.
FUNCTION bool find_tap(Digits* input, Window window, Numbering taps, Digits output, index_t tap) {
    Digits digits = digits_of(taps, tap, SPATIAL);
    bool inside = true;
    *input = output;
    UNROLL_AXES for (i32 axis = 0; axis < SPATIAL; axis++) {
        input->of[axis] = input_along(window.axes[axis], output.of[axis], digits.of[axis]);
        inside &= is_within(input->of[axis], window.axes[axis].inputs);
    }
    return inside;
}
