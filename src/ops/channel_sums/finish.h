// LANES threads add up the slices of one channel, and the first of them finishes it.

// `members` is at least 1.
#define FINISH_ARGUMENTS CHANNEL_ARGUMENTS, work_t members

// Opens the kernel. Surplus threads help with the last channel, so that all reach the barriers.
#define FIND_CHANNEL                                                       \
    SHARED work_t scratch[THREADS];                                        \
    i64 channel = min(global_index() / LANES, channels.count - 1);         \
    i32 lane = thread_index() % LANES;                                     \
    bool finishes = lane == 0 && global_index() / LANES < channels.count;  \
    Digits place = digits_of(channels, channel, MAX_DIGITS - 1)

// Declares `name` as the sum over the slices of `term`, an expression of `partial`.
#define TOTAL(name, term)                                        \
    work_t name = 0;                                             \
    for (i64 slice = lane; slice < slices; slice += LANES) {     \
        Partial partial = partials[channel * slices + slice];    \
        name += term;                                            \
    }                                                            \
    if (LANES > 1) name = sum_across(name, LANES, scratch)
