// The activation of one element.

FUNCTION work_t apply(const work_t* input, const work_t* parameter) {
    work_t result = activate(input[0], parameter[0]);
#if WORK_IS_I64
    // The absolute value of the lowest integer wraps.
    result = (STORED(OUT))result;
#endif
    return result;
}
