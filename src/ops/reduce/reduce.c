// LANES threads share a result, and each loads vectors that lie ALONG its terms. Or a thread has ACROSS
// neighbouring results, with one vector for each term. Where results are few, their terms are dealt to
// several parts, and a second launch, which is MERGING, joins those.

enum { Min, Max, Sum, Amax, ArgMax };

#define VECTOR (ALONG * ACROSS)

typedef struct {
    i64 results, terms, parts, last_wins;
} Problem;

// Only an argmax uses the position, which is -1 before the first term.
typedef struct {
    work_t value;
    i64 position;
} Partial;

FUNCTION work_t larger_size(work_t size, work_t x) {
#if WORK_IS_F64 || WORK_IS_I64
    return larger(size, x < 0 ? -x : x);
#else
    // Sizes are ordered as their bits are, with NaN on top.
    return float_of_bits(max(bits_of_float(size), bits_of_float(x) & 0x7fffffffu));
#endif
}

FUNCTION Partial joined(Partial a, Partial b, bool last_wins) {
    if (REDUCTION == Min) a.value = smaller(a.value, b.value);
    if (REDUCTION == Max) a.value = larger(a.value, b.value);
    if (REDUCTION == Amax) a.value = larger_size(a.value, b.value);
    if (REDUCTION == Sum) a.value += b.value;
    if (REDUCTION != ArgMax || b.position < 0) return a;
    bool a_is_nan = a.value != a.value, b_is_nan = b.value != b.value;
    bool tied = a.value == b.value || (a_is_nan && b_is_nan);
    bool wins = tied ? (b.position > a.position) == last_wins : b.value > a.value || b_is_nan;
    if (wins || a.position < 0) return b;
    return a;
}

// Gives the first of the LANES threads the result of them all.
FUNCTION Partial joined_across(Partial own, bool last_wins, LOCAL work_t* values, LOCAL i64* positions) {
    if (REDUCTION != ArgMax) {
        i32 how = REDUCTION == Sum ? COMBINE_SUM : REDUCTION == Min ? COMBINE_MIN : COMBINE_MAX;
        own.value = combine_across(how, own.value, LANES, values);
        return own;
    }
    i32 thread = thread_index();
    for (i32 distance = LANES / 2; distance > 0; distance /= 2) {
        values[thread] = own.value, positions[thread] = own.position;
        BARRIER();
        Partial other = {values[thread ^ distance], positions[thread ^ distance]};
        own = joined(own, other, last_wins);
        BARRIER();
    }
    return own;
}

FUNCTION work_t finished(work_t value, work_t divisor) {
    if (REDUCTION == Sum) value /= divisor;
#if WORK_IS_I64
    // This wraps, where a store would saturate.
    value = (STORED(OUT))value;
#endif
    return value;
}

KERNEL void reduce(Problem problem, Axes result_shape, Axes term_shape,
                   GLOBAL const STORED(X)* RESTRICT x, Axes x_results, Axes x_terms,
                   GLOBAL STORED(OUT)* RESTRICT out, Axes out_results,
                   work_t identity, work_t divisor, GLOBAL Partial* partials) {
    SHARED work_t values[THREADS];
    SHARED i64 positions[THREADS];
    i64 parts = MERGING ? 1 : problem.parts, groups = problem.results / ACROSS;
    i64 group = (i64)((u64)global_index() / LANES), part = parts == 1 ? 0 : group / groups;
    bool idle = group >= groups * parts;
    i64 result = (group - part * groups) * ACROSS;
    i32 lane = (u32)thread_index() % LANES;

    Partial own[ACROSS];
    UNROLL for (i32 i = 0; i < ACROSS; i++) own[i].value = identity, own[i].position = -1;
    if (MERGING) {
        for (i64 first = lane; first < problem.parts && !idle; first += 4 * LANES) {
            Partial others[4];
            UNROLL for (i32 i = 0; i < 4; i++) others[i] = partials[min(first + i * LANES, problem.parts - 1) * problem.results + result];
            UNROLL for (i32 i = 0; i < 4; i++) {
                if (first + i * LANES < problem.parts) own[0] = joined(own[0], others[i], problem.last_wins);
            }
        }
    } else if (!idle) {
        x += offset_of(result_shape, x_results, result);
        i64 round = LANES * ALONG * ITEMS;
        for (i64 first = part * round + lane * ALONG; first < problem.terms; first += parts * round) {
            u32 words[ITEMS][WORDS(X, VECTOR)];
            UNROLL for (i32 item = 0; item < ITEMS; item++) {
                // Past the end the last vector is read again, since a branch would keep the loads apart.
                i64 term = min(first + item * LANES * ALONG, problem.terms - ALONG);
                i64 offset = !FLAT_TERMS ? offset_of(term_shape, x_terms, term) : ALONG > 1 ? term : term * x_terms.of[0];
                READ_WORDS(X, VECTOR, words[item], x + offset);
            }
            UNROLL for (i32 item = 0; item < ITEMS; item++) {
                i64 term = first + item * LANES * ALONG;
                // The other functions do not mind seeing a term twice.
                bool counts = (REDUCTION != Sum && REDUCTION != ArgMax) || term < problem.terms;
                if (REDUCTION == ArgMax && ALONG > 1) {
                    // Few vectors hold a new leader, and finding none costs less than tracking positions.
                    bool behind = true;
                    UNROLL for (i32 i = 0; i < VECTOR; i++) behind &= DECODE(X, LANE(X, words[item], i)) < own[0].value;
                    if (behind) continue;
                }
                UNROLL for (i32 i = 0; i < VECTOR; i++) {
                    Partial next = {DECODE(X, LANE(X, words[item], i)), term + i % ALONG};
                    if (counts) own[i % ACROSS] = joined(own[i % ACROSS], next, problem.last_wins);
                }
            }
        }
    }
#if LANES > 1
    own[0] = joined_across(own[0], problem.last_wins, values, positions);
#endif
    if (idle || lane > 0) return;

    UNROLL for (i32 i = 0; i < ACROSS; i++) {
        if (parts > 1) {
            partials[part * problem.results + result + i] = own[i];
            continue;
        }
        i64 offset = offset_of(result_shape, out_results, result) + i * out_results.of[0];
        out[offset] = REDUCTION == ArgMax ? (STORED(OUT))own[i].position : ENCODE(OUT, finished(own[i].value, divisor));
    }
}
