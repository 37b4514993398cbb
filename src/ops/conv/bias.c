// out = the sum of each channel

KERNEL void finish_sums(FINISH_ARGUMENTS, GLOBAL STORED(OUT)* RESTRICT out) {
    FIND_CHANNEL;
    TOTAL(sum, partial.first);
    if (finishes) STORE(OUT, out, channel, sum);
}
