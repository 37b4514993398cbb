// Each thread writes one vector of the output, which has no gaps. The vector may span several rows.

enum { Constant, Reflect, Edge, Wrap };

typedef struct {
    i64 size, stride, first, length, scale, shift, divisor;
} Axis;

// The innermost axis first.
typedef struct {
    Axis of[MAX_RANK];
} Maps;

typedef struct {
    i64 rank, border, keeps_vectors, count;
} Problem;

// The offset along one axis of the input, or -1 in a constant border.
FUNCTION i64 source(Axis axis, i64 border, i64 index) {
    i64 at = axis.scale * index + axis.shift;
    // Below 0 this rounds the wrong way, but the border is then the edge.
    if (axis.divisor > 1) at /= axis.divisor;
    if (at < 0 || at >= axis.length) {
        if (border == Constant) return -1;
        if (border == Edge) return (axis.first + (at < 0 ? 0 : axis.length - 1)) * axis.stride;
        i64 period = border == Wrap ? axis.length : max(2 * axis.length - 2, (i64)1);
        at %= period;
        if (at < 0) at += period;
        if (at >= axis.length) at = period - at;
    }
    return (axis.first + at) * axis.stride;
}

KERNEL void remap(GLOBAL const STORED(DATA)* RESTRICT x, GLOBAL const STORED(VALUE)* value,
                  GLOBAL STORED(DATA)* RESTRICT out, Maps maps, Problem problem) {
    i64 first = global_index() * VECTOR;
    if (first >= problem.count) return;
    i32 lanes = (i32)min(problem.count - first, (i64)VECTOR);
    i64 row = first / maps.of[0].size, column = first - row * maps.of[0].size;
    STORED(DATA) outside = HAS_VALUE ? ENCODE(DATA, LOAD(VALUE, value, 0)) : 0;
    STORED(DATA) elements[VECTOR];
    u32 words[WORDS(DATA, VECTOR)];

    for (i32 done = 0; done < lanes; row++, column = 0) {
        i64 start = 0, rest = row;
        UNROLL for (i32 axis = 1; axis < MAX_RANK; axis++) {
            if (axis >= problem.rank) break;
            i64 outer = rest / maps.of[axis].size;
            i64 along = source(maps.of[axis], problem.border, rest - outer * maps.of[axis].size);
            start = start < 0 || along < 0 ? -1 : start + along;
            rest = outer;
        }
        i64 vector = problem.keeps_vectors ? source(maps.of[0], problem.border, column) : -1;
        if (start >= 0 && vector >= 0) {
            READ_WORDS(DATA, VECTOR, words, x + start + vector);
            WRITE_WORDS(DATA, VECTOR, out + first, words);
            return;
        }
        i32 end = (i32)min(done + maps.of[0].size - column, (i64)lanes);
        UNROLL for (i32 lane = 0; lane < VECTOR; lane++) {
            if (lane < done || lane >= end) continue;
            i64 along = source(maps.of[0], problem.border, column + lane - done);
            elements[lane] = start < 0 || along < 0 ? outside : x[start + along];
        }
        done = end;
    }
    UNROLL for (i32 lane = 0; lane < VECTOR; lane++) {
        if (lanes == VECTOR) SET_LANE(DATA, words, lane, elements[lane]);
        else if (lane < lanes) out[first + lane] = elements[lane];
    }
    if (lanes == VECTOR) WRITE_WORDS(DATA, VECTOR, out + first, words);
}
