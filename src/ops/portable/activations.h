// The activation that the builder chose. Every kind passes NaN on.

enum { Relu, LeakyRelu, ClippedRelu, Elu, Gelu, GeluTanh, Silu, Sigmoid, Tanh, Softplus, Abs, Identity };

#if WORK_IS_F64
#define REAL(literal) literal
#else
#define REAL(literal) literal##f
#endif

#if !WORK_IS_I64

FUNCTION work_t logistic(work_t x) { return quick_reciprocal(1 + quick_exp(-x)); }

// (1 + erf(x / sqrt 2)) / 2
FUNCTION work_t normal_probability(work_t x) {
#if WORK_IS_F64
    return 0.5 * erfc(x * -0.70710678118654752);
#else
    // Abramowitz and Stegun's 26.2.17 is as close as an f32 near 1 can be. A library's erf takes twice
    // the instructions, which a GPU cannot hide behind the loads of 16-bit data.
    float t = quick_reciprocal(1 + 0.2316419f * fabs(x));
    float series = t * (0.127414796f + t * (-0.142248368f + t * (0.710706871f + t * (-0.726576013f + t * 0.530702714f))));
    float tail = series * quick_exp(-0.5f * x * x);
    return x > 0 ? 1 - tail : tail;
#endif
}

#endif

FUNCTION work_t activate(work_t x, work_t alpha) {
    switch (ACTIVATION) {
    case Relu: return x < 0 ? 0 : x;
    case Abs: return x < 0 ? -x : x;
#if !WORK_IS_I64
    case LeakyRelu: return x > 0 ? x : alpha * x;
    case ClippedRelu: return smaller(x < 0 ? 0 : x, alpha);
    case Elu: return x > 0 ? x : alpha * expm1(x);
    case Gelu: return x * normal_probability(x);
    // (1 + tanh y) / 2 is the logistic function of 2y.
    case GeluTanh: return x * logistic(x * (REAL(1.5957691216057308) + REAL(0.071354816272600250) * x * x));
    case Silu: return x * logistic(x);
    case Sigmoid: return logistic(x);
    case Tanh: return tanh(x);
    case Softplus: return (x > 0 ? x : 0) + log1p(quick_exp(-fabs(x)));
#endif
    default: return x;
    }
}
