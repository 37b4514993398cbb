// A block takes ROWS rows and COLUMNS columns of the output through the keys, KEYS at a time, with a
// running maximum and sum for each row. LANES threads share OWN_ROWS rows.

#define LANES 16
#define KEYS 64
#define OWN_KEYS (KEYS / LANES)
#define OWN_COLUMNS (COLUMNS / LANES)
#define ROWS (THREADS / LANES * OWN_ROWS)
// The padding puts neighbouring lines in different banks.
#define PITCH (DEPTH + 4)
#define WEIGHTS_PITCH (KEYS + 4)
// It holds DEPTH elements of the queries and the keys, and later DEPTH of the values.
#define STAGE_SIZE ((ROWS + KEYS) * PITCH > DEPTH * COLUMNS ? (ROWS + KEYS) * PITCH : DEPTH * COLUMNS)
#define ALIGNED __attribute__((aligned(16)))

// The block's threads cover `count` elements in turns, a vector each at a time.
#define TURNS(count) (((count) + THREADS * VECTOR - 1) / (THREADS * VECTOR))

FUNCTION u32 place_in_turn(i32 turn) { return (turn * THREADS + thread_index()) * VECTOR; }

FUNCTION void stage_vector(LOCAL work_t* to, GLOBAL const STORED(DATA)* from, i64 offset, bool exists) {
    work_t values[VECTOR];
    EACH(i, VECTOR) values[i] = 0;
    if (exists) LOAD_VECTOR(DATA, VECTOR, values, from + offset);
    EACH(i, VECTOR) to[i] = values[i];
}

// A lane's columns come in fours, so that neighbouring lanes read neighbouring memory.
FUNCTION i32 own_column(i32 lane, i32 i) { return i / 4 * 4 * LANES + lane * 4 + i % 4; }

KERNEL void attention(Sizes sizes, work_t scale,
                      GLOBAL const STORED(DATA)* RESTRICT q, Strides q_strides,
                      GLOBAL const STORED(DATA)* RESTRICT k, Strides k_strides,
                      GLOBAL const STORED(DATA)* RESTRICT v, Strides v_strides,
                      GLOBAL STORED(DATA)* RESTRICT out, Strides out_strides) {
    SHARED work_t stage[STAGE_SIZE] ALIGNED;
    SHARED work_t weights[ROWS * WEIGHTS_PITCH] ALIGNED;
    SHARED work_t of_lanes[ROWS * LANES] ALIGNED;
    SHARED i64 q_offsets[ROWS];
    LOCAL work_t* staged_keys = stage + ROWS * PITCH;

    const i64 down = (sizes.rows + ROWS - 1) / ROWS, across = (sizes.value_size + COLUMNS - 1) / COLUMNS;
    const i64 head = block_index() / (down * across), left = block_index() % across * COLUMNS;
    // Under a causal mask the last rows are the longest, so they start first.
    const i64 top = (down - 1 - block_index() / across % down) * ROWS;
    const i64 rows = head < sizes.batches * sizes.key_heads ? min((i64)ROWS, sizes.rows - top) : 0;
    const i64 keys = rows > 0 ? keys_seen(sizes, top + rows - 1) : 0;
    const i32 lane = thread_index() % LANES, first_row = thread_index() / LANES * OWN_ROWS;
    k += head_offset(sizes, k_strides, head);
    v += head_offset(sizes, v_strides, head);
    if (thread_index() < ROWS) q_offsets[thread_index()] = row_offset(sizes, q_strides, head, top + thread_index());

    i64 seen[OWN_ROWS];
    work_t largest[OWN_ROWS], sum[OWN_ROWS], totals[OWN_ROWS][OWN_COLUMNS];
    EACH(r, OWN_ROWS) {
        seen[r] = keys_seen(sizes, top + first_row + r), largest[r] = -INFINITE, sum[r] = 0;
        EACH(c, OWN_COLUMNS) totals[r][c] = 0;
    }

    for (i64 start = 0; start < keys; start += KEYS) {
        work_t scores[OWN_ROWS][OWN_KEYS];
        EACH(r, OWN_ROWS) EACH(j, OWN_KEYS) scores[r][j] = 0;
        for (i64 done = 0; done < sizes.size; done += DEPTH) {
            BARRIER();
            EACH(turn, TURNS(ROWS * DEPTH)) {
                u32 row = place_in_turn(turn) / DEPTH, d = place_in_turn(turn) % DEPTH;
                if (row >= ROWS) break;
                i64 offset = q_offsets[row] + (done + d) * q_strides.element;
                stage_vector(stage + row * PITCH + d, q, offset, row < rows && done + d < sizes.size);
            }
            EACH(turn, TURNS(KEYS * DEPTH)) {
                u32 key = place_in_turn(turn) / DEPTH, d = place_in_turn(turn) % DEPTH;
                i64 offset = (start + key) * k_strides.token + (done + d) * k_strides.element;
                stage_vector(staged_keys + key * PITCH + d, k, offset, start + key < keys && done + d < sizes.size);
            }
            BARRIER();
            EACH(d, DEPTH) EACH(r, OWN_ROWS) EACH(j, OWN_KEYS) {
                scores[r][j] += stage[(first_row + r) * PITCH + d] * staged_keys[(j * LANES + lane) * PITCH + d];
            }
        }

        EACH(r, OWN_ROWS) {
            work_t own = -INFINITE;
            EACH(j, OWN_KEYS) {
                scores[r][j] = start + j * LANES + lane < seen[r] ? scale * scores[r][j] : -INFINITE;
                own = fmax(own, scores[r][j]);
            }
            of_lanes[(first_row + r) * LANES + lane] = own;
        }
        BARRIER();
        EACH(r, OWN_ROWS) {
            work_t before = largest[r];
            EACH(other, LANES) largest[r] = fmax(largest[r], of_lanes[(first_row + r) * LANES + other]);
            work_t shift = shift_for(largest[r]), shrink = quick_exp(before - shift);
            sum[r] *= shrink;
            EACH(c, OWN_COLUMNS) totals[r][c] *= shrink;
            EACH(j, OWN_KEYS) {
                work_t weight = quick_exp(scores[r][j] - shift);
                weights[(first_row + r) * WEIGHTS_PITCH + j * LANES + lane] = weight;
                sum[r] += weight;
            }
        }

        for (i32 done = 0; done < KEYS; done += DEPTH) {
            EACH(turn, TURNS(DEPTH * COLUMNS)) {
                u32 key = place_in_turn(turn) / COLUMNS, column = place_in_turn(turn) % COLUMNS;
                i64 offset = (start + done + key) * v_strides.token + (left + column) * v_strides.element;
                bool exists = start + done + key < keys && left + column < sizes.value_size;
                stage_vector(stage + key * COLUMNS + column, v, offset, exists);
            }
            BARRIER();
            EACH(key, DEPTH) EACH(r, OWN_ROWS) EACH(c, OWN_COLUMNS) {
                totals[r][c] += weights[(first_row + r) * WEIGHTS_PITCH + done + key] * stage[key * COLUMNS + own_column(lane, c)];
            }
            BARRIER();
        }
    }

    EACH(r, OWN_ROWS) of_lanes[(first_row + r) * LANES + lane] = sum[r];
    BARRIER();
    EACH(r, OWN_ROWS) {
        work_t whole = 0;
        EACH(other, LANES) whole += of_lanes[(first_row + r) * LANES + other];
        const work_t inverse = inverse_or_zero(whole);
        const i64 offset = row_offset(sizes, out_strides, head, top + first_row + r);
        EACH(c, OWN_COLUMNS) {
            i64 column = left + own_column(lane, c);
            if (first_row + r < rows && column < sizes.value_size) {
                STORE(DATA, out, offset + column * out_strides.element, totals[r][c] * inverse);
            }
        }
    }
}
