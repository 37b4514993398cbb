// For kernels that summarise each row and then rewrite it. LANES threads share a row, and each holds
// CHUNKS vectors of it in registers, so that the row is read once. A row too long for that is cut into
// parts: a first launch stores a summary of each part, and a second merges them and rewrites.

enum { WHOLE_ROWS, SUMMARISE_PARTS, FINISH_PARTS };

#define PART (LANES * CHUNKS * VECTOR)
#define HELD (CHUNKS * VECTOR)

typedef struct {
    i64 count, length, parts;
} Rows;

// The share of a row that one thread holds.
typedef struct {
    i64 row, part, first_column;
    // Columns from the first to the end of the part: none for a thread past the last row.
    i32 remaining;
} Share;

FUNCTION Share own_share(Rows rows) {
    i64 group = block_index() * (THREADS / LANES) + (u32)thread_index() / LANES;
    i64 row = STAGE == WHOLE_ROWS ? group : group / rows.parts;
    Share share;
    share.row = min(row, rows.count - 1);
    share.part = STAGE == WHOLE_ROWS ? 0 : group - row * rows.parts;
    share.first_column = share.part * PART + (u32)thread_index() % LANES * VECTOR;
    share.remaining = row < rows.count ? (i32)min(rows.length - share.first_column, (i64)PART) : 0;
    return share;
}

#define EACH_CHUNK(chunk, share) \
    UNROLL for (i32 chunk = 0; chunk < CHUNKS; chunk++) if (chunk * LANES * VECTOR < (share).remaining)

// Visits the indices of the held values.
#define EACH_HELD(i, share) \
    EACH_CHUNK(chunk_, share) UNROLL for (i32 i = chunk_ * VECTOR; i < (chunk_ + 1) * VECTOR; i++)

// Visits this thread's share of the summaries of its row.
#define EACH_PART(part, rows) for (i64 part = thread_index(); part < (rows).parts; part += LANES)

// The offset of a chunk from the start of its row.
FUNCTION i64 chunk_offset(Share share, i32 chunk, Axes column_shape, Axes column_strides) {
    i64 column = share.first_column + chunk * LANES * VECTOR;
    if (!FLAT_COLUMNS) return offset_of(column_shape, column_strides, column);
    return VECTOR > 1 ? column : column * column_strides.of[0];
}

#define LOAD_HELD(T, values, share, row_start, column_shape, column_strides)                           \
    do {                                                                                               \
        GLOBAL const STORED(T)* start_ = row_start;                                                    \
        u32 held_[CHUNKS][WORDS(T, VECTOR)] = {{0}};                                                   \
        EACH_CHUNK(chunk, share)                                                                       \
            READ_WORDS(T, VECTOR, held_[chunk], start_ + chunk_offset(share, chunk, column_shape, column_strides)); \
        UNROLL for (i32 i = 0; i < HELD; i++) (values)[i] = DECODE(T, LANE(T, held_[i / VECTOR], i % VECTOR)); \
    } while (0)
