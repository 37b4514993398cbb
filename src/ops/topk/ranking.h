// A block takes the elements of a row of SCORES in order, one at a time. Each thread knows the best that
// remains of its own share, so taking one means searching only that thread's share again.

// The index is -1 for none.
typedef struct {
    work_t score;
    i64 index;
} Ranked;

typedef struct {
    GLOBAL const STORED(SCORES)* start;
    i64 count, stride;
    bool ascending, has_floor;
    // Only scores above this take part.
    work_t floor;
} Scores;

FUNCTION Ranked nothing(void) {
    Ranked none = {0, -1};
    return none;
}

// NaN is the largest score, and a tie goes to the lower index.
FUNCTION bool precedes(Ranked a, Ranked b, bool ascending) {
    if (a.index < 0 || b.index < 0) return a.index >= 0;
    bool a_is_nan = a.score != a.score, b_is_nan = b.score != b.score;
    if (a.score == b.score || (a_is_nan && b_is_nan)) return a.index < b.index;
    return (a.score > b.score || a_is_nan) != ascending;
}

FUNCTION Ranked best_after(Ranked taken, Scores scores, i64 first, i64 spacing) {
    Ranked best = nothing();
    for (i64 index = first; index < scores.count; index += spacing) {
        Ranked next = {LOAD(SCORES, scores.start, index * scores.stride), index};
        bool remains = taken.index < 0 || precedes(taken, next, scores.ascending);
        bool counts = !scores.has_floor || next.score > scores.floor;
        if (remains && counts && precedes(next, best, scores.ascending)) best = next;
    }
    return best;
}

FUNCTION Ranked best_across(Ranked own, bool ascending, LOCAL Ranked* scratch) {
    i32 thread = thread_index(), leaders = THREADS < 8 ? THREADS : 8;
    BARRIER();
    scratch[thread] = own;
    BARRIER();
    if (thread < leaders) {
        for (i32 other = thread + leaders; other < THREADS; other += leaders) {
            if (precedes(scratch[other], own, ascending)) own = scratch[other];
        }
        scratch[thread] = own;
    }
    BARRIER();
    Ranked best = scratch[0];
    for (i32 other = 1; other < leaders; other++) {
        if (precedes(scratch[other], best, ascending)) best = scratch[other];
    }
    return best;
}

FUNCTION Ranked first_of_share(Scores scores) { return best_after(nothing(), scores, thread_index(), THREADS); }

// Gives every thread the next element. `own` starts as `first_of_share`; `scratch` has THREADS entries.
FUNCTION Ranked take_next(Ranked* own, Scores scores, LOCAL Ranked* scratch) {
    Ranked best = best_across(*own, scores.ascending, scratch);
    i64 owner = max(best.index, (i64)0) % THREADS;
#if LONG_ROWS
    Ranked found = best_after(best, scores, owner + thread_index() * THREADS, THREADS * THREADS);
    found = best_across(found, scores.ascending, scratch);
    if (thread_index() == owner) *own = found;
#else
    if (thread_index() == owner) *own = best_after(best, scores, owner, THREADS);
#endif
    return best;
}
