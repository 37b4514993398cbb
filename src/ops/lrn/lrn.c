// out = x / (bias + factor * the sum of the squares in a window)^beta

KERNEL void lrn(Numbering elements, Window window, Numbering taps,
                GLOBAL const STORED(X)* RESTRICT x, Steps x_steps, GLOBAL STORED(OUT)* RESTRICT out, Steps out_steps,
                work_t factor, work_t beta, work_t bias) {
    if (global_index() >= elements.count) return;
    Digits element = element_of(elements, global_index()), neighbour;
    work_t squares = 0;
    for (index_t tap = 0; tap < (index_t)taps.count; tap++) {
        work_t value = find_tap(&neighbour, window, taps, element, tap) ? LOAD(X, x, offset_at(neighbour, x_steps)) : 0;
        squares += value * value;
    }
    work_t result = LOAD(X, x, offset_at(element, x_steps)) * pow(bias + factor * squares, -beta);
    STORE(OUT, out, offset_at(element, out_steps), result);
}
