// The inputs are x, the mean, the variance (in training the inverse deviation), then any scale and bias.

FUNCTION work_t apply(const work_t* input, const work_t* parameter) {
    work_t eps = parameter[0], inverse = TRAINING ? input[2] : rsqrt(input[2] + eps);
    work_t value = (input[0] - input[1]) * (HAS_SCALE ? inverse * input[2 + HAS_SCALE] : inverse);
    return activate(HAS_BIAS ? value + input[INPUTS - 1] : value, parameter[1]);
}
