// Splits an index into its digits along several axes. While indices fit in 32 bits, a multiplication
// stands in for each division.

#if WIDE_INDICES
typedef i64 index_t;
typedef u64 distance_t;
#else
typedef i32 index_t;
typedef u32 distance_t;
#endif

#define MAX_DIGITS 5

// Most of a loop over digits folds away, so unrolling it pays even where UNROLL does nothing.
#define UNROLL_AXES _Pragma("unroll")

typedef struct {
    i64 size, multiplier, shift;
} Divisor;

// The innermost axis comes first, here and below.
typedef struct {
    i64 count;
    Divisor axes[MAX_DIGITS - 1];
} Numbering;

typedef struct {
    index_t of[MAX_DIGITS];
} Digits;

typedef struct {
    i64 of[MAX_DIGITS];
} Steps;

FUNCTION index_t divided(index_t index, Divisor divisor) {
#if WIDE_INDICES
    return (u64)index / (u64)divisor.size;
#else
    return (u32)((u64)(2 * (u32)index) * (u32)divisor.multiplier >> 32) >> (u32)divisor.shift;
#endif
}

// `axes` is a constant, and at least the number that there are.
FUNCTION Digits digits_of(Numbering numbering, index_t index, i32 axes) {
    Digits digits;
    UNROLL_AXES for (i32 axis = 0; axis < MAX_DIGITS - 1; axis++) {
        index_t outer = axis + 1 < axes ? divided(index, numbering.axes[axis]) : 0;
        digits.of[axis] = index - outer * (index_t)numbering.axes[axis].size;
        index = outer;
    }
    digits.of[MAX_DIGITS - 1] = index;
    return digits;
}

FUNCTION index_t offset_at(Digits digits, Steps steps) {
    index_t offset = 0;
    UNROLL_AXES for (i32 axis = 0; axis < MAX_DIGITS; axis++) offset += digits.of[axis] * (index_t)steps.of[axis];
    return offset;
}

FUNCTION bool is_within(index_t index, i64 size) { return (distance_t)index < (distance_t)size; }
