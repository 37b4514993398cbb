// out = the maximum or the mean of each window. LANES threads share one.

KERNEL void pool(Numbering outputs, Window window, Numbering taps,
                 GLOBAL const STORED(X)* RESTRICT x, Steps x_steps, GLOBAL STORED(OUT)* RESTRICT out, Steps out_steps) {
    SHARED work_t scratch[THREADS];
    // Surplus threads take the last window again, so that all reach the barriers.
    i64 index = global_index() / LANES;
    Digits output = element_of(outputs, min(index, outputs.count - 1)), input;
    work_t neutral = KIND == Max ? -INFINITE : 0, result = neutral;
    for (index_t tap = thread_index() % LANES; tap < (index_t)taps.count; tap += LANES) {
        work_t value = find_tap(&input, window, taps, output, tap) ? LOAD(X, x, offset_at(input, x_steps)) : neutral;
        result = KIND == Max ? larger(result, value) : result + value;
    }
    if (LANES > 1) result = combine_across(KIND == Max ? COMBINE_MAX : COMBINE_SUM, result, LANES, scratch);
    if (index >= outputs.count || thread_index() % LANES > 0) return;
    STORE(OUT, out, offset_at(output, out_steps), KIND == Max ? result : result / divisor_of(window, output));
}
