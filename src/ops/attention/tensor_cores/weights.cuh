// The running softmax of a thread's two rows, whose scores lie in a warp's sums.

struct Softmax {
    // A row sees the keys from `first` to below `end`.
    i32 row[2], first[2], end[2];
    // The sums are those of this thread's columns until `add_up`.
    float largest[2] = {-INFINITE, -INFINITE}, sum[2] = {};

    FUNCTION void set_row(i32 which, Head head, i32 number) {
        row[which] = number, first[which] = first_seen(head, number), end[which] = keys_seen(head, number);
    }

    // Turns the products with the keys from `start` on into weights, and shrinks the `totals` so far to match.
    // `adjusted(score, row, key)` applies any mask.
    template <i32 COUNT, i32 TOTALS, typename Adjusted>
    FUNCTION void weigh(u32 (&weights)[COUNT / 2], float (&scores)[COUNT], float (&totals)[TOTALS], i32 start, float scale, float softcap, Adjusted adjusted) {
        UNROLL for (i32 i = 0; i < COUNT; i++) scores[i] = capped(scale * scores[i], softcap);
        if (HAS_MASK || __any_sync(~0u, start < max(first[0], first[1]) || start + 2 * COUNT > min(end[0], end[1]))) {
            UNROLL for (i32 i = 0; i < COUNT; i++) {
                const i32 which = half_of_sum(i), key = start + column_of_sum(i);
                scores[i] = (!HAS_WINDOW || key >= first[which]) && key < end[which] ? adjusted(scores[i], row[which], key) : -INFINITE;
            }
        }
        float next[2] = {largest[0], largest[1]}, shift[2], shrink[2];
        UNROLL for (i32 i = 0; i < COUNT; i++) next[half_of_sum(i)] = fmax(next[half_of_sum(i)], scores[i]);
        UNROLL for (i32 which = 0; which < 2; which++) {
            UNROLL for (i32 distance = 1; distance < 4; distance *= 2) next[which] = fmax(next[which], SHUFFLE_XOR(next[which], distance));
            shift[which] = shift_for(next[which]), shrink[which] = quick_exp(largest[which] - shift[which]);
            largest[which] = next[which], sum[which] *= shrink[which];
        }
        UNROLL for (i32 i = 0; i < COUNT; i++) scores[i] = quick_exp(scores[i] - shift[half_of_sum(i)]), sum[half_of_sum(i)] += scores[i];
        // Packed, each four are the left factor of a product with 16 values.
        UNROLL for (i32 i = 0; i < COUNT / 2; i++) weights[i] = factor_pair(scores[2 * i], scores[2 * i + 1]);
        UNROLL for (i32 i = 0; i < TOTALS; i++) totals[i] *= shrink[half_of_sum(i)];
    }

    FUNCTION void add_up() {
        UNROLL for (i32 which = 0; which < 2; which++) {
            UNROLL for (i32 distance = 1; distance < 4; distance *= 2) sum[which] += SHUFFLE_XOR(sum[which], distance);
        }
    }
};
