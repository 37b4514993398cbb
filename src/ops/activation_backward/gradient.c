// dy times the slope of the activation. With FROM_OUTPUT the slope is found from its output.

FUNCTION work_t logistic_slope(work_t x) {
    work_t decay = quick_exp(-fabs(x));
    return decay * quick_reciprocal((1 + decay) * (1 + decay));
}

FUNCTION work_t slope(work_t x, work_t alpha) {
    switch (ACTIVATION) {
    case Relu: return x > 0;
    case Abs: return (x > 0) - (x < 0);
    case LeakyRelu: return x > 0 ? 1 : alpha;
    case ClippedRelu: return x > 0 && x < alpha;
    case Elu: return x > 0 ? 1 : FROM_OUTPUT ? x + alpha : alpha * quick_exp(x);
    case Gelu: return normal_probability(x) + x * REAL(0.39894228040143268) * quick_exp(REAL(-0.5) * x * x);
    case GeluTanh: {
        work_t inner = x * (REAL(1.5957691216057308) + REAL(0.071354816272600250) * x * x);
        return logistic(inner) + logistic_slope(inner) * x * (REAL(1.5957691216057308) + REAL(0.21406444881780075) * x * x);
    }
    case Silu: return logistic(x) + x * logistic_slope(x);
    case Sigmoid: return FROM_OUTPUT ? x * (1 - x) : logistic_slope(x);
    case Tanh: return FROM_OUTPUT ? 1 - x * x : 4 * logistic_slope(2 * x);
    case Softplus: return logistic(x);
    default: return 1;
    }
}

FUNCTION work_t apply(const work_t* input, const work_t* parameter) { return input[0] * slope(input[1], parameter[0]); }
