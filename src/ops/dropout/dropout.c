// Keeps or drops each element by a hash of its position. A thread takes one vector, and the threads
// follow the memory of the outputs, which have no gaps.

// The upper half of SplitMix64's output.
FUNCTION u32 draw(u64 seed, u64 position) {
    u64 bits = seed + (position + 1) * 0x9e3779b97f4a7c15ul;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9ul;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebul;
    return (u32)((bits ^ bits >> 31) >> 32);
}

KERNEL void dropout(GLOBAL const STORED(X)* RESTRICT x, Axes x_strides, GLOBAL STORED(OUT)* RESTRICT out,
                    GLOBAL u8* mask, Axes position_strides, Axes shape, i64 count, u64 seed, u32 threshold,
                    work_t factor) {
    i64 first = global_index() * VECTOR;
    if (first >= count) return;
    work_t values[VECTOR];
    LOAD_VECTOR(X, VECTOR, values, x + offset_of(shape, x_strides, first));
    i64 position = offset_of(shape, position_strides, first);
    u32 flags[(VECTOR + 3) / 4];
    UNROLL for (i32 lane = 0; lane < VECTOR; lane++) {
        bool kept = draw(seed, position + lane * position_strides.of[0]) >= threshold;
        values[lane] = kept ? values[lane] * factor : 0;
        set_lane_bits(flags, 1, lane, kept);
    }
    STORE_VECTOR(OUT, VECTOR, out + first, values);
    if (HAS_MASK) write_bytes(mask + first, flags, VECTOR);
}
