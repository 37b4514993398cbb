// A copy as an elementwise function of whole numbers, which keeps every bit.

FUNCTION work_t apply(const work_t* input, const work_t* parameter) { return input[0]; }
