// The rotary embedding. A thread takes VECTOR pairs of OWN_HEADS heads of one token.

#define EACH(i, count) UNROLL for (i32 i = 0; i < (count); i++)

typedef struct {
    i64 batches, heads, sequence, size, pairs, table_rows, first_position;
} Sizes;

// Strides list the innermost axis first.
FUNCTION i64 head_offset(Axes strides, i64 batch, i64 head, i64 token) {
    return batch * strides.of[3] + head * strides.of[2] + token * strides.of[1];
}

FUNCTION i64 table_offset(Axes strides, i64 batch, i64 row, i64 pair) {
    return batch * strides.of[2] + row * strides.of[1] + pair * strides.of[0];
}

// Without tables, pair i turns by 2^(i * log_speed) for each position.
KERNEL void rope(GLOBAL const STORED(X)* RESTRICT x, Axes x_strides,
                 GLOBAL STORED(OUT)* RESTRICT out, Axes out_strides,
                 GLOBAL const STORED(COS)* cosines, Axes cos_strides,
                 GLOBAL const STORED(SIN)* sines, Axes sin_strides,
                 GLOBAL const STORED(POSITIONS)* positions, Axes position_strides,
                 Sizes sizes, work_t log_speed) {
    const i64 across = sizes.size / (2 * VECTOR), groups = (sizes.heads + OWN_HEADS - 1) / OWN_HEADS;
    const i64 line = global_index() / across, pair = global_index() % across * VECTOR;
    const i64 first_head = line % groups * OWN_HEADS, token = line / groups % sizes.sequence;
    const i64 batch = line / groups / sizes.sequence;
    if (batch >= sizes.batches) return;

    // The thread's two vectors. Past the pairs that turn, they are neighbours that it copies.
    const bool turns = pair < sizes.pairs, apart = turns && !INTERLEAVED;
    const i64 low = apart ? pair : 2 * pair, high = low + (apart ? sizes.pairs : VECTOR);
    work_t values[OWN_HEADS][2 * VECTOR];
    EACH(h, OWN_HEADS) {
        GLOBAL const STORED(X)* from = x + head_offset(x_strides, batch, min(first_head + h, sizes.heads - 1), token);
        LOAD_VECTOR(X, VECTOR, values[h], from + low * x_strides.of[0]);
        LOAD_VECTOR(X, VECTOR, values[h] + VECTOR, from + high * x_strides.of[0]);
    }

    i64 row = token;
    if (HAS_POSITIONS) {
        row = (i64)positions[batch * position_strides.of[1] + token * position_strides.of[0]];
        row = max((i64)0, min(row, sizes.table_rows - 1));
    }
    EACH(i, VECTOR) {
        if (!turns) break;
        const work_t angle = (work_t)(sizes.first_position + token) * exp2((work_t)(pair + i) * log_speed);
        const work_t cosine = HAS_COS ? LOAD(COS, cosines, table_offset(cos_strides, batch, row, pair + i)) : cos(angle);
        const work_t sine = HAS_SIN ? LOAD(SIN, sines, table_offset(sin_strides, batch, row, pair + i)) : sin(angle);
        const i32 first = INTERLEAVED ? 2 * i : i, second = INTERLEAVED ? 2 * i + 1 : i + VECTOR;
        EACH(h, OWN_HEADS) {
            const work_t a = values[h][first], b = values[h][second];
            values[h][first] = a * cosine - b * sine;
            values[h][second] = a * sine + b * cosine;
        }
    }

    EACH(h, OWN_HEADS) {
        if (first_head + h >= sizes.heads) break;
        GLOBAL STORED(OUT)* to = out + head_offset(out_strides, batch, first_head + h, token);
        STORE_VECTOR(OUT, VECTOR, to + low, values[h]);
        STORE_VECTOR(OUT, VECTOR, to + high, values[h] + VECTOR);
    }
}
