// The inner loop of a product. A block of 256 threads computes a TILE x TILE square, each thread
// SPAN x SPAN sums in registers. While it multiplies DEPTH terms from shared memory, the next are on
// their way from global memory.
//
// A factor has lines (the rows of A, the columns of B) and terms. The file that follows this one
// defines the structs Left and Right, and the two functions that fetch four stored elements as words,
// with zeros for those outside the factor. With A_ALONG_TERMS or B_ALONG_TERMS these are four terms of
// one line, else one term of four lines. A thread's line never changes: it is own_line() in the tile.

#define SPAN (TILE / 16)
#define DEPTH (1024 / TILE)

#if WHOLE_SUMS
typedef i32 sum_t;
#else
typedef work_t sum_t;
#endif

typedef struct Left Left;
typedef struct Right Right;
FUNCTION void fetch_left(u32* words, const Left* left, i64 term);
FUNCTION void fetch_right(u32* words, const Right* right, i64 term);

typedef struct __attribute__((aligned(16))) {
    sum_t of[4];
} Four;

// The padding spreads one line's terms over the banks.
typedef struct {
    Four at[DEPTH][TILE / 4 + 1];
} Panel;

typedef struct {
    Panel left[2], right[2];
} Panels;

FUNCTION i32 own_line(bool along_terms) {
    u32 thread = thread_index();
    return along_terms ? thread / (DEPTH / 4) : thread % (TILE / 4) * 4;
}

FUNCTION i32 own_term(bool along_terms) {
    u32 thread = thread_index();
    return along_terms ? thread % (DEPTH / 4) * 4 : thread / (TILE / 4);
}

// Where in the tile sums[i][j] belongs. Each 32 threads cover a compact patch, so that they share what
// they read. A thread's rows and columns come in runs of four, which it reads in one access.
FUNCTION i32 row_of_sum(i32 i) {
    u32 thread = thread_index();
    return (thread / 8 % 4 + thread / 64 * 4) * 4 + i / 4 * 64 + i % 4;
}

FUNCTION i32 column_of_sum(i32 j) {
    u32 thread = thread_index();
    return (thread % 8 + thread / 32 % 2 * 8) * 4 + j / 4 * 64 + j % 4;
}

FUNCTION void put_four(LOCAL Panel* panel, Four four, bool along_terms) {
    u32 line = own_line(along_terms), term = own_term(along_terms);
    if (along_terms) {
        UNROLL for (i32 i = 0; i < 4; i++) panel->at[term + i][line / 4].of[line % 4] = four.of[i];
    } else {
        panel->at[term][line / 4] = four;
    }
}

FUNCTION void put_fetched(LOCAL Panels* panels, i32 side, const u32* left, const u32* right) {
    Four a, b;
    UNROLL for (i32 i = 0; i < 4; i++) {
        a.of[i] = (sum_t)DECODE(A, LANE(A, left, i));
        b.of[i] = (sum_t)DECODE(B, LANE(B, right, i));
    }
    put_four(&panels->left[side], a, A_ALONG_TERMS);
    put_four(&panels->right[side], b, B_ALONG_TERMS);
}

FUNCTION void add_products(sum_t sums[SPAN][SPAN], LOCAL const Panels* panels, i32 side) {
    UNROLL for (i32 term = 0; term < DEPTH; term++) {
        Four a[SPAN / 4], b[SPAN / 4];
        UNROLL for (i32 run = 0; run < SPAN / 4; run++) {
            a[run] = panels->left[side].at[term][(u32)row_of_sum(4 * run) / 4];
            b[run] = panels->right[side].at[term][(u32)column_of_sum(4 * run) / 4];
        }
        UNROLL for (i32 i = 0; i < SPAN; i++) {
            UNROLL for (i32 j = 0; j < SPAN; j++) sums[i][j] += a[i / 4].of[i % 4] * b[j / 4].of[j % 4];
        }
    }
}

// Every thread of the block must make the call, with the same number of terms.
FUNCTION void multiply_tile(sum_t sums[SPAN][SPAN], LOCAL Panels* panels, const Left* left, const Right* right, i64 terms) {
    UNROLL for (i32 i = 0; i < SPAN; i++) {
        UNROLL for (i32 j = 0; j < SPAN; j++) sums[i][j] = 0;
    }
    u32 a[WORDS(A, 4)], b[WORDS(B, 4)];
    fetch_left(a, left, own_term(A_ALONG_TERMS));
    fetch_right(b, right, own_term(B_ALONG_TERMS));
    i32 side = 0;
    for (i64 next = DEPTH; next < terms + DEPTH; next += DEPTH) {
        put_fetched(panels, side, a, b);
        BARRIER();
        fetch_left(a, left, next + own_term(A_ALONG_TERMS));
        fetch_right(b, right, next + own_term(B_ALONG_TERMS));
        add_products(sums, panels, side);
        side ^= 1;
    }
}
