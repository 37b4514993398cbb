// For kernels that summarise each row and then rewrite it. LANES threads share a row, and each holds
// CHUNKS vectors of it in registers, so that the row is read once. A row too long for that is cut into
// parts. The blocks of a cluster exchange their parts' summaries. Without one, a first launch stores the
// summaries, and a second merges them and rewrites.

enum { WHOLE_ROWS, CLUSTER_OF_PARTS, SUMMARISE_PARTS, FINISH_PARTS };
#define MERGES_PARTS (STAGE == CLUSTER_OF_PARTS || STAGE == FINISH_PARTS)

#define PART (LANES * CHUNKS * VECTOR)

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
#if CLUSTER_BLOCKS
    CLUSTER_ARRIVE();
    rows.parts = CLUSTER_BLOCKS;
#endif
    // The second launch starts with what the first has left in the cache.
    if (STAGE == FINISH_PARTS && group < rows.count * rows.parts) group = rows.count * rows.parts - 1 - group;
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

// OPEN_PARTS declares `parts`, the summaries of the row, and PUBLISH adds the block's own. EACH_PART visits
// this thread's share of them, whose results OF_ALL_PARTS combines.
#if CLUSTER_BLOCKS
#define OPEN_PARTS(Type, summaries) SHARED Type parts[CLUSTER_BLOCKS]
#define PUBLISH(summary)                                                                          \
    CLUSTER_WAIT();                                                                               \
    if (thread_index() < CLUSTER_BLOCKS) *IN_BLOCK(parts + share.part, thread_index()) = summary; \
    CLUSTER_BARRIER()
#define EACH_PART(part) UNROLL for (i32 part = 0; part < CLUSTER_BLOCKS; part++)
#define OF_ALL_PARTS(how, value) (value)
#else
#define OPEN_PARTS(Type, summaries) GLOBAL Type* parts = summaries + share.row * rows.parts
#define PUBLISH(summary)                                                                                   \
    if (STAGE == SUMMARISE_PARTS && thread_index() == 0 && share.remaining > 0) parts[share.part] = summary; \
    if (STAGE == SUMMARISE_PARTS) return
#define EACH_PART(part) for (i64 part = thread_index(); part < rows.parts; part += LANES)
#define OF_ALL_PARTS(how, value) combine_across(how, value, LANES, scratch)
#endif

// The offset of a chunk from the start of its row.
FUNCTION i64 chunk_offset(Share share, i32 chunk, Axes column_shape, Axes column_strides) {
    i64 column = share.first_column + chunk * LANES * VECTOR;
    if (!FLAT_COLUMNS) return offset_of(column_shape, column_strides, column);
    return VECTOR > 1 ? column : column * column_strides.of[0];
}

// Declares `words`, which hold a thread's share as it is stored.
#define HOLD(T, words, row_start, column_strides)  \
    u32 words[CHUNKS][WORDS(T, VECTOR)] = {{0}};   \
    EACH_CHUNK(chunk, share) READ_WORDS(T, VECTOR, words[chunk], (row_start) + chunk_offset(share, chunk, column_shape, column_strides))
#define VALUE(T, words, i) DECODE(T, LANE(T, words[(i) / VECTOR], (i) % VECTOR))

// Decoding the words again for each pass takes fewer registers, so more rows are on their way at once.
#ifdef KEEP_PACKED
#define END_PASS(T, words) UNROLL for (i32 i_ = 0; i_ < CHUNKS * WORDS(T, VECTOR); i_++) KEEP_PACKED(words[i_ / WORDS(T, VECTOR)][i_ % WORDS(T, VECTOR)])
#else
#define END_PASS(T, words)
#endif
