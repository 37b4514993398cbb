// alpha * a + beta * b

FUNCTION work_t apply(const work_t* input, const work_t* parameter) {
    work_t sum = parameter[0] * input[0];
    return INPUTS > 1 ? sum + parameter[1] * input[INPUTS - 1] : sum;
}
