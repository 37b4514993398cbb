// x * scale, plus the bias if there is one.

FUNCTION work_t apply(const work_t* input, const work_t* parameter) {
    return INPUTS > 2 ? input[0] * input[1] + input[INPUTS - 1] : input[0] * input[1];
}
