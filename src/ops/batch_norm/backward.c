// The gradient of one element, from the factors that gradients.c left for its channel.

FUNCTION work_t apply(const work_t* input, const work_t* parameter) {
    work_t x = input[0], dy = input[1], mean = input[2], gain = input[3], slope = input[4], offset = input[5];
    return gain * dy + slope * (x - mean) + offset;
}
