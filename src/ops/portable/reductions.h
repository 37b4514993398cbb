// Combining one value from each of `lanes` neighbouring threads, all of which get the result.
// `lanes` is a constant power of two up to THREADS, and `scratch` a SHARED array of THREADS values.
// Every thread of the block must make the call. NaN is passed on.

enum { COMBINE_SUM, COMBINE_MAX, COMBINE_MIN };

FUNCTION work_t combine(i32 how, work_t a, work_t b) {
    return how == COMBINE_SUM ? a + b : how == COMBINE_MAX ? larger(a, b) : smaller(a, b);
}

#if SHUFFLE_WIDTH > 1

FUNCTION work_t combine_by_shuffles(i32 how, work_t value, i32 lanes) {
    UNROLL for (i32 distance = SHUFFLE_WIDTH / 2; distance > 0; distance /= 2) {
        if (distance < lanes) value = combine(how, value, SHUFFLE_XOR(value, distance));
    }
    return value;
}

FUNCTION work_t combine_across(i32 how, work_t value, i32 lanes, LOCAL work_t* scratch) {
    value = combine_by_shuffles(how, value, lanes);
    if (lanes <= SHUFFLE_WIDTH) return value;
    u32 thread = thread_index(), groups = lanes / SHUFFLE_WIDTH;
    BARRIER();
    if (thread % SHUFFLE_WIDTH == 0) scratch[thread / SHUFFLE_WIDTH] = value;
    BARRIER();
    return combine_by_shuffles(how, scratch[thread / lanes * groups + thread % groups], groups);
}

#else

FUNCTION work_t combine_across(i32 how, work_t value, i32 lanes, LOCAL work_t* scratch) {
    i32 lane = thread_index() % lanes, leaders = min(lanes, 16);
    LOCAL work_t* own = scratch + (thread_index() - lane);
    BARRIER();
    own[lane] = value;
    BARRIER();
    if (lane < leaders) {
        for (i32 i = lane + leaders; i < lanes; i += leaders) value = combine(how, value, own[i]);
        own[lane] = value;
    }
    BARRIER();
    value = own[0];
    for (i32 i = 1; i < leaders; i++) value = combine(how, value, own[i]);
    return value;
}

#endif

#define sum_across(value, lanes, scratch) combine_across(COMBINE_SUM, value, lanes, scratch)
#define max_across(value, lanes, scratch) combine_across(COMBINE_MAX, value, lanes, scratch)
#define min_across(value, lanes, scratch) combine_across(COMBINE_MIN, value, lanes, scratch)
