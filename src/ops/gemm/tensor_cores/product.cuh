// What the products on tensor cores share: their arguments, and which block takes which part of the output.
// With GATED, b has 2n lines and the result is activate(first half) * second half. A tile has some of each.

#define OUT_COLUMNS (GATED ? COLUMNS / 2 : COLUMNS)
// Tiles that run together lie in a band of so many rows, and so share a and b in the L2 cache.
#define BAND_ROWS 2048

struct Sizes {
    i64 matrices, m, n, k;
};

// The strides of a factor, or of its scales or zeros with the size of their blocks.
struct View {
    i64 matrix, line, term, block_lines, block_terms;

    FUNCTION i64 start_of(i32 number, u32 at) const { return number * matrix + at / (u32)block_lines * line; }
};

// With GROUPED, the matrices share out the rows: each starts at its bound. The host may know them.
#if BOUND_COUNT
struct KnownBounds {
    i32 of[BOUND_COUNT];
};
#define BOUNDS_ARGUMENT const __grid_constant__ KnownBounds known
#define BOUNDS known.of
#else
#define BOUNDS_ARGUMENT const i32* RESTRICT found
#define BOUNDS found
#endif

// The scales are not RESTRICT, or the compiler would put their early loads off until the last moment.
#define PRODUCT_ARGUMENTS                                                                                   \
    Sizes sizes, View a_view, View b_view, const STORED(A_SCALES)* a_scales, View a_scales_view,            \
    const STORED(B_SCALES)* b_scales, View b_scales_view, const STORED(B_ZEROS)* b_zeros, View b_zeros_view, \
    EPILOGUE_ARGUMENTS, BOUNDS_ARGUMENT

// Moves the epilogue's tensors on by so many matrices.
#define MOVE_ONE(pointer, count) pointer += (count) * pointer##_strides.batch.of[0]
#define MOVE_EPILOGUE(count) MOVE_ONE(out, count), MOVE_ONE(c, count), MOVE_ONE(bias, count), MOVE_ONE(scale_a, count), MOVE_ONE(scale_b, count)

struct Tile {
    // There is no such tile if the matrix is past the last.
    i32 matrix, first_row, end_row, first_column;
};

// Finds the group that has this strip of rows, and gives the number of strips before it.
FUNCTION i32 find_group(Tile& tile, i32 strip, i32 height, i32 groups, const i32* bounds) {
    for (i32 first = 0, before = 0; first < groups; first += 32) {
        const i32 start = bounds[min(first + lane_index(), groups)], end = bounds[min(first + lane_index() + 1, groups)];
        const i32 own = divide_up(end - start, height);
        i32 total = own;
        UNROLL for (i32 distance = 1; distance < 32; distance *= 2) {
            const i32 earlier = __shfl_up_sync(~0u, total, distance);
            if (lane_index() >= distance) total += earlier;
        }
        if (const u32 reaching = __ballot_sync(~0u, before + total > strip)) {
            const i32 lane = __ffs(reaching) - 1;
            tile = {first + lane, __shfl_sync(~0u, start, lane), __shfl_sync(~0u, end, lane)};
            return before + __shfl_sync(~0u, total - own, lane);
        }
        before += __shfl_sync(~0u, total, 31);
    }
    tile.matrix = groups;
    return strip;
}

// A whole warp must ask.
template <i32 HEIGHT, i32 WIDTH>
FUNCTION Tile tile_numbered(u32 number, const Sizes& sizes, const i32* bounds) {
    const u32 across = divide_up(sizes.n, WIDTH), strip = number / across;
    Tile tile = {0, 0, (i32)sizes.m};
    if (GROUPED) number -= across * find_group(tile, strip, HEIGHT, sizes.matrices, bounds);
    const u32 down = divide_up(tile.end_row - tile.first_row, HEIGHT);
    if (!GROUPED) tile.matrix = strip / down, number -= tile.matrix * down * across;

    constexpr u32 BAND = BAND_ROWS / HEIGHT;
    const u32 top = number / across / BAND * BAND, height = min(BAND, down - top), within = number - top * across;
    tile.first_row += (top + within % height) * HEIGHT;
    tile.first_column = within / height * WIDTH;
    return tile;
}

// Which column of the output a line of b's tile belongs to, and which line of b it is.
FUNCTION i32 column_of_line(Tile tile, u32 line) { return tile.first_column + line % OUT_COLUMNS; }
FUNCTION i32 line_of_b(Tile tile, u32 line, i32 n) { return column_of_line(tile, line) + line / OUT_COLUMNS * n; }
