// Joins what was left for each part of the keys. A thread takes one output element.

// The parts that it reads at once.
#define AHEAD 16

KERNEL void join_parts(COMMON_ARGUMENTS, GLOBAL STORED(DATA)* RESTRICT out, Strides out_strides,
                       GLOBAL const work_t* RESTRICT partials, i64 parts, i64 part_keys) {
    const i64 row = global_index() / sizes.value_size, column = global_index() % sizes.value_size;
    const Head head = HEAD_NUMBERED(row / sizes.rows);
    const i64 own_row = row % sizes.rows;
    if (own_row >= head.rows) return;
    const i64 pitch = sizes.value_size + 2;
    partials += row * parts * pitch;

    work_t largest = -INFINITE, sum = 0, total = 0;
    for (i64 first = 0; first * part_keys < head.keys; first += AHEAD) {
        work_t largests[AHEAD], sums[AHEAD], totals[AHEAD], next = largest;
        EACH(i, AHEAD) {
            GLOBAL const work_t* partial = partials + (first + i) * pitch;
            const bool exists = (first + i) * part_keys < head.keys;
            largests[i] = exists ? partial[0] : -INFINITE, sums[i] = exists ? partial[1] : 0, totals[i] = exists ? partial[2 + column] : 0;
        }
        EACH(i, AHEAD) next = fmax(next, largests[i]);
        work_t shrink = quick_exp(largest - shift_for(next));
        sum *= shrink, total *= shrink, largest = next;
        EACH(i, AHEAD) {
            shrink = quick_exp(largests[i] - shift_for(largest));
            sum += shrink * sums[i], total += shrink * totals[i];
        }
    }
    const i64 offset = row_offset(head, out_strides, own_row);
    STORE(DATA, out, offset + column * out_strides.element, total * FINISH_ROW(own_row, largest, sum, column == 0));
}
