// A convolution with one filter for each channel of a 2-D image. A thread takes VECTOR channels of RUN outputs
// that lie below each other, and so reads the rows that they share once.

#define EACH(i, count) UNROLL_AXES for (i32 i = 0; i < (count); i++)
#define INPUT_ROWS ((RUN - 1) * STRIDE_DOWN + (TAPS_DOWN - 1) * DILATION_DOWN + 1)

typedef struct {
    i64 image, channel, row, column;
} Strides;

typedef struct {
    i64 height, width, output_height, above, left;
} Sizes;

#define OFFSET(strides, down, across) \
    (image * (index_t)strides.image + channel * (index_t)strides.channel + (down) * (index_t)strides.row + (across) * (index_t)strides.column)

KERNEL void convolve_depthwise(Numbering runs, Sizes sizes, GLOBAL const STORED(X)* RESTRICT x, Strides x_strides,
                               GLOBAL const STORED(W)* RESTRICT w, Strides w_strides, GLOBAL const STORED(BIAS)* RESTRICT bias, i64 bias_stride,
                               GLOBAL STORED(OUT)* RESTRICT out, Strides out_strides, work_t activation_alpha) {
    if (global_index() >= runs.count) return;
    const Digits digits = digits_of(runs, global_index(), 4);
    const index_t image = digits.of[3], channel = digits.of[CHANNELS_LAST ? 0 : 2] * VECTOR;
    const index_t top = digits.of[1 + CHANNELS_LAST] * RUN, column = digits.of[CHANNELS_LAST];

    work_t sums[RUN][VECTOR];
    EACH(i, RUN) EACH(lane, VECTOR) sums[i][lane] = 0;
    EACH(across, TAPS_ACROSS) {
        const index_t input_column = column * STRIDE_ACROSS + across * DILATION_ACROSS - (index_t)sizes.left;
        u32 words[INPUT_ROWS][WORDS(X, VECTOR)] = {{0}};
        EACH(i, INPUT_ROWS) {
            const index_t row = top * STRIDE_DOWN + i - (index_t)sizes.above;
            if (is_within(row, sizes.height) && is_within(input_column, sizes.width)) READ_WORDS(X, VECTOR, words[i], x + OFFSET(x_strides, row, input_column));
        }
        EACH(down, TAPS_DOWN) EACH(lane, VECTOR) {
            const work_t weight = LOAD(W, w, (channel + lane) * (index_t)w_strides.image + down * (index_t)w_strides.row + across * (index_t)w_strides.column);
            EACH(i, RUN) sums[i][lane] += weight * DECODE(X, LANE(X, words[i * STRIDE_DOWN + down * DILATION_DOWN], lane));
        }
    }
    EACH(lane, VECTOR) {
        const work_t addend = HAS_BIAS ? LOAD(BIAS, bias, (channel + lane) * bias_stride) : 0;
        EACH(i, RUN) sums[i][lane] = activate(sums[i][lane] + addend, activation_alpha);
    }
    EACH(i, RUN) if (top + i < sizes.output_height) STORE_VECTOR(OUT, VECTOR, out + OFFSET(out_strides, top + i, column), sums[i]);
}
