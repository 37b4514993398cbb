// Copies between views whose innermost axes differ. A block reads a TILE x TILE square along the
// source's innermost axis, the columns, and writes it along the destination's, the rows.

#define ACROSS (TILE / VECTOR)
#define ITEMS (TILE * ACROSS / THREADS)
// One more word in each row puts the elements of a column in different banks.
#define PADDING (sizeof(STORED(DATA)) < 4 ? 4 / sizeof(STORED(DATA)) : 1)

KERNEL void transpose(GLOBAL const STORED(DATA)* RESTRICT from, Axes from_strides, i64 from_row_stride,
                      GLOBAL STORED(DATA)* RESTRICT to, Axes to_strides, i64 to_column_stride,
                      Axes batch_shape, i64 batches, i64 rows, i64 columns, i64 from_start, i64 to_start) {
    SHARED STORED(DATA) tile[TILE][TILE + PADDING];
    u64 down = (u64)(rows + TILE - 1) / TILE, across = (u64)(columns + TILE - 1) / TILE;
    u64 strip = (u64)block_index() / down, batch = strip / across;
    i64 first_row = (block_index() - strip * down) * TILE, first_column = (strip - batch * across) * TILE;
    i32 height = batch < batches ? (i32)min(rows - first_row, (i64)TILE) : 0;
    i32 width = (i32)min(columns - first_column, (i64)TILE);
    from += from_start + offset_of(batch_shape, from_strides, batch) + first_row * from_row_stride + first_column;
    to += to_start + offset_of(batch_shape, to_strides, batch) + first_column * to_column_stride + first_row;
    i32 first_line = (u32)thread_index() / ACROSS, along = (u32)thread_index() % ACROSS * VECTOR;

    u32 words[ITEMS][WORDS(DATA, VECTOR)] = {{0}};
    UNROLL for (i32 item = 0; item < ITEMS; item++) {
        i32 row = first_line + item * (THREADS / ACROSS);
        if (row < height && along < width) READ_WORDS(DATA, VECTOR, words[item], from + row * from_row_stride + along);
    }
    UNROLL for (i32 item = 0; item < ITEMS; item++) {
        i32 row = first_line + item * (THREADS / ACROSS);
        UNROLL for (i32 lane = 0; lane < VECTOR; lane++) tile[row][along + lane] = LANE(DATA, words[item], lane);
    }
    BARRIER();
    UNROLL for (i32 item = 0; item < ITEMS; item++) {
        i32 column = first_line + item * (THREADS / ACROSS);
        UNROLL for (i32 lane = 0; lane < VECTOR; lane++) SET_LANE(DATA, words[item], lane, tile[along + lane][column]);
        if (column < width && along < height) WRITE_WORDS(DATA, VECTOR, to + column * to_column_stride + along, words[item]);
    }
}
