// Each thread copies one vector of the packed output from the slice that its index chooses.

typedef struct {
    i64 count, indices, inner, size, stride;
} Problem;

KERNEL void gather(GLOBAL const STORED(DATA)* RESTRICT x, Axes outer_shape, Axes outer_strides,
                   Axes inner_shape, Axes inner_strides,
                   GLOBAL const STORED(INDEX)* RESTRICT indices, Axes index_shape, Axes index_strides,
                   GLOBAL STORED(DATA)* RESTRICT out, Problem problem, i64 negative_shift, i64 shift) {
    i64 position = global_index() * VECTOR;
    if (position >= problem.count) return;
    i64 slice = position / problem.inner, outer = slice / problem.indices;
    i64 index = indices[offset_of(index_shape, index_strides, slice - outer * problem.indices)];
    // The first bound keeps the sum from overflowing.
    index = min(max(index, -((i64)1 << 60)), (i64)1 << 60) + (index < 0 ? negative_shift : shift);
    index = min(max(index, (i64)0), problem.size - 1);
    x += offset_of(outer_shape, outer_strides, outer) + index * problem.stride;
    u32 words[WORDS(DATA, VECTOR)];
    READ_WORDS(DATA, VECTOR, words, x + offset_of(inner_shape, inner_strides, position - slice * problem.inner));
    WRITE_WORDS(DATA, VECTOR, out + position, words);
}
