// Merges the moments of a channel's slices into its statistics.

KERNEL void finish_moments(FINISH_ARGUMENTS, GLOBAL STORED(MEAN)* means, GLOBAL STORED(INVERSE)* inverses,
                           PARAMETER(OLD_MEAN, old_means), PARAMETER(OLD_VARIANCE, old_variances),
                           GLOBAL STORED(NEW_MEAN)* new_means, GLOBAL STORED(NEW_VARIANCE)* new_variances,
                           work_t eps, work_t momentum) {
    FIND_CHANNEL;
    TOTAL(sum, partial.count * partial.first);
    work_t mean = sum / members;
    TOTAL(squares, partial.second + partial.count * (partial.first - mean) * (partial.first - mean));
    work_t variance = squares / members;
    if (!finishes) return;
    STORE(MEAN, means, channel, mean);
    STORE(INVERSE, inverses, channel, rsqrt(variance + eps));
    if (HAS_NEW_MEAN) STORE(NEW_MEAN, new_means, channel, momentum * VALUE(OLD_MEAN, old_means, 0) + (1 - momentum) * mean);
    if (HAS_NEW_VARIANCE)
        STORE(NEW_VARIANCE, new_variances, channel, momentum * VALUE(OLD_VARIANCE, old_variances, 0) + (1 - momentum) * variance);
}
