// The shape of a block in by_warps.cu. Its warps share out the rows, the columns and the terms of each stage.

constexpr i32 OWN_STRIPS = divide_up(ROWS / WARPS_DOWN, 16), OWN_COLUMNS = COLUMNS / WARPS_ACROSS, OWN_TERMS = DEPTH / WARPS_DEEP;
constexpr i32 A_BYTES = ROWS * DEPTH * 2, STAGE_BYTES = A_BYTES + COLUMNS * DEPTH * B_BITS / 8;

typedef float Sums[OWN_STRIPS][OWN_COLUMNS / 2];

// Where a warp's share starts in the tiles.
struct Corner {
    i32 row, column, term;
};
