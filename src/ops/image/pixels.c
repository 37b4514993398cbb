// to = a * from + b. A thread takes all the channels of one pixel.

typedef struct {
    i64 pixels, channels, from_stride, to_stride, reversed;
} Problem;

KERNEL void pixels(GLOBAL const STORED(FROM)* RESTRICT from, Axes from_strides,
                   GLOBAL STORED(TO)* RESTRICT to, Axes to_strides, Axes shape, Problem problem,
                   work_t a, work_t b) {
    i64 pixel = global_index();
    if (pixel >= problem.pixels) return;
    from += offset_of(shape, from_strides, pixel);
    to += offset_of(shape, to_strides, pixel);
    for (i64 channel = 0; channel < problem.channels; channel++) {
        i64 source = problem.reversed ? problem.channels - 1 - channel : channel;
        STORE(TO, to, channel * problem.to_stride, a * LOAD(FROM, from, source * problem.from_stride) + b);
    }
}
