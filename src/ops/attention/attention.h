// What attention's kernels share. Work is divided by heads of keys, counted through all the batches.
// The rows of such a head are its queries, each for the `group` heads of q that share it.

#define EACH(i, count) UNROLL for (i32 i = 0; i < (count); i++)

typedef struct {
    i64 batch, head, token, element;
} Strides;

typedef struct {
    i64 batches, key_heads, group, rows, keys, size, value_size;
    // Query i sees the keys below i plus this.
    i64 reach;
} Sizes;

// Where a head starts in k or v.
FUNCTION i64 head_offset(Sizes sizes, Strides strides, i64 head) {
    return head / sizes.key_heads * strides.batch + head % sizes.key_heads * strides.head;
}

// Where a row starts in q or the output.
FUNCTION i64 row_offset(Sizes sizes, Strides strides, i64 head, i64 row) {
    i64 own_head = head % sizes.key_heads * sizes.group + row % sizes.group;
    return head / sizes.key_heads * strides.batch + own_head * strides.head + row / sizes.group * strides.token;
}

FUNCTION i64 keys_seen(Sizes sizes, i64 row) {
    return max((i64)0, min(row / sizes.group + sizes.reach, sizes.keys));
}

// Masked scores must weigh nothing, and -inf - -inf is NaN.
FUNCTION work_t shift_for(work_t largest) { return largest == -INFINITE ? 0 : largest; }

FUNCTION work_t inverse_or_zero(work_t sum) { return sum == 0 ? 0 : 1 / sum; }
