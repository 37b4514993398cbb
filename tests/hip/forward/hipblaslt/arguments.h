// What the kernels are given. Both the host's compiler and NVRTC read this file.

enum class Number { f64, f32, f16, bf16, e4m3, e5m2, e4m3_fnuz, e5m2_fnuz, i8, i32 };

enum class Activation { none, relu, gelu, swish, clamp, gelu_gradient };

struct Extent {
    long long rows, columns, batch;
};

// A batch of matrices with strides in elements. It is absent when `data` is null.
struct View {
    void* data;
    Number number;
    long long row_stride, column_stride, batch_stride;
};

// out = alpha·a + beta·b
struct Blend {
    Extent extent;
    View a, b, out;
    double alpha, beta;
};

// All that follows a product's sums. The results before `scale_d` replace the sums.
struct Finish {
    Extent extent;
    View sums, scale_a, scale_b, c, bias, aux, scale_d, d;
    double alpha, beta;
    Activation activation;
    float lowest, highest;
    float* amax;
};

// One result for each row of `x`, or for all of it.
struct Reduction {
    Extent extent;
    View x, out;
};

// Packed rows of f32. Softmax reads only `x` and `out`.
struct Rows {
    long long rows, columns;
    const float *x, *gamma, *beta;
    float *out, *mean, *inverse_deviation;
    float eps;
};
