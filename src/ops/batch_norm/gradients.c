// Turns a channel's sums into the gradients of its scale and bias, and into the factors of
// dx = gain * dy + slope * (x - mean) + offset.

KERNEL void finish_gradients(FINISH_ARGUMENTS, PARAMETER(INVERSE, inverses), PARAMETER(SCALE, scales),
                             GLOBAL STORED(DSCALE)* dscales, GLOBAL STORED(DBIAS)* dbiases,
                             GLOBAL STORED(GAIN)* gains, GLOBAL STORED(SLOPE)* slopes, GLOBAL STORED(OFFSET)* offsets) {
    FIND_CHANNEL;
    TOTAL(dbias, partial.first);
    TOTAL(weighted, partial.second);
    if (!finishes) return;
    work_t inverse = VALUE(INVERSE, inverses, 1), gain = VALUE(SCALE, scales, 1) * inverse, dscale = weighted * inverse;
    if (HAS_DSCALE) STORE(DSCALE, dscales, channel, dscale);
    if (HAS_DBIAS) STORE(DBIAS, dbiases, channel, dbias);
    STORE(GAIN, gains, channel, gain);
    STORE(SLOPE, slopes, channel, -gain * inverse * dscale / members);
    STORE(OFFSET, offsets, channel, -gain * dbias / members);
}
