// The function of up to three elements that OPERATION names.

enum {
    Exp, Log, Sqrt, Not, Min, Max, Clip, Cast, Quantize, Masked,
    Less, Greater, LessOrEqual, GreaterOrEqual, Equal, NotEqual
};

FUNCTION work_t apply(const work_t* input, const work_t* parameter) {
    work_t a = input[0], b = input[1 % INPUTS], c = input[2 % INPUTS];
    switch (OPERATION) {
#if WORK_IS_I64
    // This wraps, where a store would saturate.
    case Cast: return TO_INTEGER ? (STORED(OUT))a : a;
#else
    case Cast: return TO_INTEGER ? trunc(a) : a;
    case Exp: return quick_exp(a);
    case Log: return log(a);
    case Sqrt: return sqrt(a);
    case Quantize: return TO_INTEGER ? rint(a / b) + parameter[0] : a / b;
    case Masked: return b != 0 ? a * parameter[0] : 0;
#endif
    case Not: return 1 - a;
    case Min: return smaller(a, b);
    case Max: return larger(a, b);
    case Clip: return smaller(larger(a, b), c);
    case Less: return a < b;
    case Greater: return a > b;
    case LessOrEqual: return a <= b;
    case GreaterOrEqual: return a >= b;
    case Equal: return a == b;
    default: return a != b;
    }
}
