// The f64 sums of a product's reference. It is plain on purpose, and shares no loop with `builtin`.

// Where a factor's tables start, and whether neighbouring terms lie closer than neighbouring lines.
typedef struct {
    i64 batches, lines, terms, places, is_by_line;
} Factor;

typedef struct {
    i64 batches, m, n, k, first_tile;
} Sizes;

#define PARTS_OF(T, name)                                                                                            \
    GLOBAL const STORED(T)* name##_values, Factor name, GLOBAL const STORED(T##_SCALE)* name##_scales, Factor name##_scale, \
        GLOBAL const STORED(T##_ZERO)* name##_zeros, Factor name##_zero
#define ARGUMENTS PARTS_OF(LEFT, left), PARTS_OF(RIGHT, right), GLOBAL const i64* tables, GLOBAL work_t* out, Sizes sizes

// Negative for padding.
FUNCTION i64 locate(GLOBAL const i64* tables, Factor factor, i32 fields, i64 batch, i64 line, i64 term) {
    GLOBAL const i64* of_line = tables + factor.lines + line * fields;
    GLOBAL const i64* of_term = tables + factor.terms + term * fields;
    i64 offset = tables[factor.batches + batch] + of_line[0] + of_term[0];
    for (i32 axis = 1; axis < fields; axis++) offset += tables[factor.places + of_line[axis] + of_term[axis]];
    return offset;
}

#define ELEMENT(T, name)                                                                                          \
    FUNCTION work_t name(PARTS_OF(T, own), GLOBAL const i64* tables, i64 batch, i64 line, i64 term) {             \
        i64 offset = locate(tables, own, T##_FIELDS, batch, line, term);                                          \
        work_t value = offset < 0 ? 0.0 : LOAD_PACKED(T, own_values, offset);                                     \
        if (HAS_##T##_ZERO) value -= LOAD_PACKED(T##_ZERO, own_zeros, locate(tables, own_zero, 1, batch, line, term));    \
        if (HAS_##T##_SCALE) value *= LOAD_PACKED(T##_SCALE, own_scales, locate(tables, own_scale, 1, batch, line, term)); \
        return value;                                                                                             \
    }
ELEMENT(LEFT, left_element)
ELEMENT(RIGHT, right_element)
#define ELEMENT_OF(name, line, term) \
    name##_element(name##_values, name, name##_scales, name##_scale, name##_zeros, name##_zero, tables, batch, line, term)

// For each batch, each row and then each column: its sum of fourth powers, and its first element.
KERNEL void describe_lines(ARGUMENTS) {
    i64 index = global_index(), batch = index / (sizes.m + sizes.n), line = index % (sizes.m + sizes.n);
    if (batch >= sizes.batches) return;
    work_t total = 0, value = 0;
    for (i64 term = sizes.k - 1; term >= 0; term--) {
        value = line < sizes.m ? ELEMENT_OF(left, line, term)
                               : ELEMENT_OF(right, line - sizes.m, term);
        total += (value * value) * (value * value);
    }
    out[2 * index] = total;
    out[2 * index + 1] = value;
}

#define SIDE (4 * ACROSS)
#define DEPTH 16
// One more than a row, so that a column's elements lie in different banks.
#define PITCH (SIDE + 1)

// Writes one tile after another. A block sums a square of a tile, and a thread 4 by 4 elements.
KERNEL void sum_tiles(ARGUMENTS) {
    SHARED work_t a[DEPTH * PITCH];
    SHARED work_t b[DEPTH * PITCH];
    i64 height = sizes.m < TILE ? sizes.m : TILE, width = sizes.n < TILE ? sizes.n : TILE;
    i64 squares_across = (width + SIDE - 1) / SIDE, squares = squares_across * ((height + SIDE - 1) / SIDE);
    i64 slot = block_index() / squares, square = block_index() % squares, tile = sizes.first_tile + slot;
    i64 down = (sizes.m + TILE - 1) / TILE, across = (sizes.n + TILE - 1) / TILE, batch = tile / (down * across);
    i64 top = square / squares_across * SIDE, leftmost = square % squares_across * SIDE;
    i64 first_row = tile / across % down * TILE + top, first_column = tile % across * TILE + leftmost;
    i32 y = thread_index() / ACROSS, x = thread_index() % ACROSS;

    work_t sums[16];
    UNROLL for (i32 i = 0; i < 16; i++) sums[i] = 0;
    i64 terms = first_row < sizes.m && first_column < sizes.n ? sizes.k : 0;
    for (i64 first = 0; first < terms; first += DEPTH) {
        UNROLL for (i32 done = 0; done < DEPTH * SIDE; done += THREADS) {
            i32 i = done + thread_index();
            i32 line = left.is_by_line ? i / DEPTH : i % SIDE, term = left.is_by_line ? i % DEPTH : i / SIDE;
            a[term * PITCH + line] = first_row + line < sizes.m && first + term < terms
                ? ELEMENT_OF(left, first_row + line, first + term) : 0.0;
            line = right.is_by_line ? i / DEPTH : i % SIDE, term = right.is_by_line ? i % DEPTH : i / SIDE;
            b[term * PITCH + line] = first_column + line < sizes.n && first + term < terms
                ? ELEMENT_OF(right, first_column + line, first + term) : 0.0;
        }
        BARRIER();
        for (i32 term = 0; term < DEPTH; term++) {
            UNROLL for (i32 i = 0; i < 16; i++)
                sums[i] += a[term * PITCH + y + i / 4 * ACROSS] * b[term * PITCH + x + i % 4 * ACROSS];
        }
        BARRIER();
    }
    UNROLL for (i32 i = 0; i < 16; i++) {
        i64 row = top + y + i / 4 * ACROSS, column = leftmost + x + i % 4 * ACROSS;
        if (row < height && column < width) out[(slot * height + row) * width + column] = sums[i];
    }
}
