// What a product does with each sum: activate(alpha * scale_a * scale_b * sum + beta * c + bias).

typedef struct {
    i64 row, column;
    Axes batch;
} Strides;

#define EPILOGUE_ARGUMENTS                                                   \
    GLOBAL STORED(OUT)* RESTRICT out, Strides out_strides,                   \
    GLOBAL const STORED(C)* RESTRICT c, Strides c_strides,                   \
    GLOBAL const STORED(BIAS)* RESTRICT bias, Strides bias_strides,          \
    GLOBAL const STORED(SCALE_A)* RESTRICT scale_a, Strides scale_a_strides, \
    GLOBAL const STORED(SCALE_B)* RESTRICT scale_b, Strides scale_b_strides, \
    work_t alpha, work_t beta, work_t activation_alpha

// These use the kernel's `row` and `column`.
#define PLACE(pointer) (row * pointer##_strides.row + column * pointer##_strides.column)
#define FINISH(result, sum)                                               \
    {                                                                     \
        work_t value = alpha * (work_t)(sum);                             \
        if (HAS_SCALE_A) value *= LOAD(SCALE_A, scale_a, PLACE(scale_a)); \
        if (HAS_SCALE_B) value *= LOAD(SCALE_B, scale_b, PLACE(scale_b)); \
        if (HAS_C) value += beta * LOAD(C, c, PLACE(c));                  \
        if (HAS_BIAS) value += LOAD(BIAS, bias, PLACE(bias));             \
        result = activate(value, activation_alpha);                       \
    }
