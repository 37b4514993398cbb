// A convolution as a product in tiles. Each block takes one slice of the terms of one tile.

// One thread's way through a factor. It uses four lines only if it fetches them one by one.
typedef struct {
    Share lines[4];
    index_t first, end;
    Numbering terms;
    Steps steps;
    Edges edges;
} Walk;

struct Left {
    GLOBAL const STORED(A)* elements;
    Walk walk;
};

struct Right {
    GLOBAL const STORED(B)* elements;
    Walk walk;
};

// Past the last line, that one is fetched again: its sums are never stored.
#define START(T, factor, pointer, numbering, first_line)                                                  \
    factor.elements = pointer;                                                                            \
    factor.walk.first = first_term, factor.walk.end = end_term;                                           \
    factor.walk.terms = terms, factor.walk.steps = pointer##_layout.second, factor.walk.edges = edges;    \
    UNROLL for (i32 i = 0; i < 4; i++) {                                                                  \
        index_t last = (index_t)numbering.count - (T##_IN_VECTORS && !T##_ALONG_TERMS ? 4 : 1);           \
        index_t line = min(first_line + own_line(T##_ALONG_TERMS) + i, last);                             \
        factor.walk.lines[i] = share_of_line(numbering, pointer##_layout, edges, group, line);            \
    }

// With _IN_VECTORS the four are neighbours in memory, and all inside the image or all outside.
#define FETCH(T, words, elements, walk, term)                                                             \
    UNROLL for (i32 i = 0; i < WORDS(T, 4); i++) words[i] = 0;                                            \
    UNROLL for (i32 i = 0; i < (T##_IN_VECTORS ? 1 : 4); i++) {                                           \
        index_t own = walk.first + (index_t)term + (T##_ALONG_TERMS ? i : 0);                             \
        Share line = walk.lines[T##_ALONG_TERMS ? 0 : i];                                                 \
        Share along = share_of_term(walk.terms, walk.steps, walk.edges, own, T##_FLAT_TERMS);             \
        bool inside = (own < walk.end) & is_inside(walk.edges, line, along, T##_PADDED);                  \
        if (!T##_IN_VECTORS) SET_LANE(T, words, i, inside ? elements[line.offset + along.offset] : 0);    \
        else if (inside) READ_WORDS(T, 4, words, elements + (line.offset + along.offset));                \
    }

FUNCTION void fetch_left(u32* words, const Left* left, i64 term) { FETCH(A, words, left->elements, left->walk, term) }
FUNCTION void fetch_right(u32* words, const Right* right, i64 term) { FETCH(B, words, right->elements, right->walk, term) }

KERNEL void convolve(OUTPUT_ARGUMENTS, FACTOR_ARGUMENTS) {
    SHARED Panels panels;
    distance_t down = (distance_t)(rows.count + TILE - 1) / TILE, across = (distance_t)(columns.count + TILE - 1) / TILE;
    // Blocks that read the same part of the larger factor run together.
    distance_t tile = (distance_t)block_index() % (down * across), matrix = (distance_t)block_index() / (down * across);
    index_t first_row = (down < across ? tile % down : tile / across) * TILE;
    index_t first_column = (down < across ? tile / down : tile % across) * TILE;
    index_t group = matrix % (distance_t)groups, slice = matrix / (distance_t)groups;
    index_t each = ((distance_t)terms.count + (distance_t)slices * DEPTH - 1) / ((distance_t)slices * DEPTH) * DEPTH;
    index_t first_term = min(slice * each, (index_t)terms.count), end_term = min(first_term + each, (index_t)terms.count);

    Left left;
    Right right;
    START(A, left, a, rows, first_row)
    START(B, right, b, columns, first_column)
    sum_t sums[SPAN][SPAN];
    multiply_tile(sums, &panels, &left, &right, end_term - first_term);

    if (slice >= slices) return;
    out += slice * groups * rows.count * columns.count;
    UNROLL for (i32 i = 0; i < SPAN; i++) {
        UNROLL for (i32 run = 0; run < SPAN; run += 4) {
            index_t row = first_row + row_of_sum(i), first = first_column + column_of_sum(run);
            work_t results[4];
            UNROLL for (i32 j = 0; j < 4; j++) {
                Place place = place_of(rows, columns, group, row, first + j);
                if (row >= (index_t)rows.count || first + (OUT_IN_VECTORS ? 0 : j) >= (index_t)columns.count) continue;
                results[j] = RESULT(sums[i][run + j], place);
                if (!OUT_IN_VECTORS) STORE(OUT, out, offset_in(out_layout, place), results[j]);
            }
            if (!OUT_IN_VECTORS || row >= (index_t)rows.count || first >= (index_t)columns.count) continue;
            STORE_VECTOR(OUT, 4, out + offset_in(out_layout, place_of(rows, columns, group, row, first)), results);
        }
    }
}
