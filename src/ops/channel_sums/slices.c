// Each thread sums one slice of a channel's members. Slices interleave, so that neighbouring threads
// read neighbouring elements in either layout.

enum { Plain, Moments, Gradients };

// A thread starts this many loads before it uses one.
#define BATCH 4

KERNEL void sum_slices(CHANNEL_ARGUMENTS, Numbering members,
                       GLOBAL const STORED(X)* RESTRICT x, Steps x_channel, Steps x_member,
                       GLOBAL const STORED(DY)* RESTRICT dy, Steps dy_channel, Steps dy_member,
                       PARAMETER(MEAN, means)) {
    if (global_index() >= channels.count * slices) return;
    distance_t index = global_index(), inner = CHANNELS_INNERMOST ? channels.count : slices;
    index_t channel = CHANNELS_INNERMOST ? index % inner : index / inner;
    index_t slice = CHANNELS_INNERMOST ? index / inner : index % inner;
    Digits place = digits_of(channels, channel, MAX_DIGITS - 1);
    x += offset_at(place, x_channel), dy += offset_at(place, dy_channel);
    work_t mean = VALUE(MEAN, means, 0);

    Partial sums = {0, 0, 0};
    for (index_t first = slice; first < (index_t)members.count; first += BATCH * (index_t)slices) {
        work_t values[BATCH], gradients[BATCH];
        UNROLL for (i32 i = 0; i < BATCH; i++) {
            index_t member = min(first + i * (index_t)slices, (index_t)members.count - 1);
            Digits digits = digits_of(members, member, MEMBER_DIGITS);
            values[i] = LOAD(X, x, offset_at(digits, x_member));
            gradients[i] = HAS_DY ? LOAD(DY, dy, offset_at(digits, dy_member)) : 0;
        }
        UNROLL for (i32 i = 0; i < BATCH; i++) {
            if (first + i * (index_t)slices >= (index_t)members.count) break;
            sums.count += 1;
            if (TERMS == Plain) sums.first += values[i];
            if (TERMS == Gradients) sums.first += gradients[i], sums.second += gradients[i] * (values[i] - mean);
            if (TERMS == Moments) {
                // Welford's update, which a mean far above the spread does not upset.
                work_t distance = values[i] - sums.first;
                sums.first += distance * quick_reciprocal(sums.count);
                sums.second += distance * (values[i] - sums.first);
            }
        }
    }
    partials[channel * slices + slice] = sums;
}
