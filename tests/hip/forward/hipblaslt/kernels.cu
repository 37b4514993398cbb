// What hipBLASLt has and cuBLASLt lacks, written to be plain and not fast. It follows arguments.h.

#define EACH(index, count) \
    for (long long index = blockIdx.x * (long long)blockDim.x + threadIdx.x; index < (count); index += gridDim.x * (long long)blockDim.x)

struct Place {
    long long row, column, matrix;
};

__device__ Place place_of(long long index, Extent extent) {
    return {index % extent.rows, index / extent.rows % extent.columns, index / (extent.rows * extent.columns)};
}

struct Byte {
    int mantissa_bits, bias, largest;
    bool is_fnuz;
};

__device__ Byte byte_format(Number number) {
    switch (number) {
    case Number::e4m3: return {3, 7, 0x7e, false};
    case Number::e5m2: return {2, 15, 0x7b, false};
    case Number::e4m3_fnuz: return {3, 8, 0x7f, true};
    default: return {2, 16, 0x7f, true};
    }
}

__device__ double decode(int code, Byte format) {
    const int size = code & 0x7f, bits = format.mantissa_bits, exponent = size >> bits;
    const double sign = code & 0x80 ? -1 : 1;
    if (format.is_fnuz && code == 0x80) return nan("");
    if (size > format.largest) return size == 0x7c ? sign * __int_as_float(0x7f800000) : nan("");
    const int mantissa = (size & ((1 << bits) - 1)) + (exponent ? 1 << bits : 0);
    return sign * ldexp((double)mantissa, max(exponent, 1) - format.bias - bits);
}

// Rounds to the nearest even code, and saturates.
__device__ int encode(double value, Byte format) {
    if (isnan(value)) return format.is_fnuz ? 0x80 : 0x7f;
    const double size = fmin(fabs(value), decode(format.largest, format));
    const int bits = format.mantissa_bits, exponent = max(ilogb(size), 1 - format.bias);
    const int code = ((exponent + format.bias - 1) << bits) + (int)rint(ldexp(size, bits - exponent));
    return signbit(value) && (code || !format.is_fnuz) ? code | 0x80 : code;
}

template <class Stored> __device__ Stored& at(View view, Place place) {
    return ((Stored*)view.data)[place.row * view.row_stride + place.column * view.column_stride + place.matrix * view.batch_stride];
}

__device__ double load(View view, Place place, double if_absent = 0) {
    if (!view.data) return if_absent;
    float widened;
    switch (view.number) {
    case Number::f64: return at<double>(view, place);
    case Number::f32: return at<float>(view, place);
    case Number::f16: asm("cvt.f32.f16 %0, %1;" : "=f"(widened) : "h"(at<unsigned short>(view, place))); return widened;
    case Number::bf16: return __uint_as_float((unsigned)at<unsigned short>(view, place) << 16);
    case Number::i8: return at<signed char>(view, place);
    case Number::i32: return at<int>(view, place);
    default: return decode(at<unsigned char>(view, place), byte_format(view.number));
    }
}

__device__ void store(View view, Place place, double value) {
    unsigned short half;
    switch (view.number) {
    case Number::f64: at<double>(view, place) = value; return;
    case Number::f32: at<float>(view, place) = value; return;
    case Number::i32: at<int>(view, place) = (int)(long long)value; return;
    case Number::f16: asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"((float)value)); break;
    case Number::bf16: asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(half) : "f"((float)value)); break;
    default: at<unsigned char>(view, place) = encode(value, byte_format(view.number)); return;
    }
    at<unsigned short>(view, place) = half;
}

extern "C" __global__ void blend(Blend job) {
    EACH(index, job.extent.rows * job.extent.columns * job.extent.batch) {
        const Place place = place_of(index, job.extent);
        const double first = job.alpha * load(job.a, place);
        store(job.out, place, job.b.data ? first + job.beta * load(job.b, place) : first);
    }
}

__device__ double activate(const Finish& job, double x, Place place) {
    const double root = 0.7978845608028654, cubic = 0.044715;
    switch (job.activation) {
    case Activation::relu: return x < 0 ? 0 : x;
    case Activation::clamp: return x < job.lowest ? job.lowest : x > job.highest ? job.highest : x;
    case Activation::swish: return x / (1 + exp(-x));
    case Activation::gelu: return x / (1 + exp(-2 * root * (x + cubic * x * x * x)));
    case Activation::gelu_gradient: {
        const double input = load(job.aux, place), turn = tanh(root * (input + cubic * input * input * input));
        return x * (1 + turn + input * (1 - turn * turn) * root * (1 + 3 * cubic * input * input)) / 2;
    }
    default: return x;
    }
}

extern "C" __global__ void finish(Finish job) {
    EACH(index, job.extent.rows * job.extent.columns * job.extent.batch) {
        const Place place = place_of(index, job.extent);
        double value = job.alpha * load(job.scale_a, place, 1) * load(job.scale_b, place, 1) * load(job.sums, place);
        value += (job.beta ? job.beta * load(job.c, place) : 0) + load(job.bias, place);
        if (job.aux.data && job.activation != Activation::gelu_gradient) store(job.aux, place, value);
        value = activate(job, value, place);
        store(job.sums, place, value);
        // Floats that are not negative order as their bits do.
        if (job.amax) atomicMax((unsigned*)job.amax, __float_as_uint(fabs(value)));
        store(job.d, place, value * load(job.scale_d, place, 1));
    }
}

extern "C" __global__ void row_sums(Reduction job) {
    EACH(row, job.extent.rows) {
        double sum = 0;
        for (long long column = 0; column < job.extent.columns; ++column) sum += load(job.x, {row, column, 0});
        store(job.out, {row, 0, 0}, sum);
    }
}

// One block, as AMD's is.
extern "C" __global__ void amax(Reduction job) {
    __shared__ unsigned largest;
    if (threadIdx.x == 0) largest = 0;
    __syncthreads();
    float own = 0;
    EACH(row, job.extent.rows) own = fmaxf(own, fabsf(load(job.x, {row, 0, 0})));
    atomicMax(&largest, __float_as_uint(own));
    __syncthreads();
    if (threadIdx.x == 0) store(job.out, {0, 0, 0}, __uint_as_float(largest));
}

extern "C" __global__ void softmax(Rows job) {
    EACH(row, job.rows) {
        const float* x = job.x + row * job.columns;
        double largest = x[0], sum = 0;
        for (long long column = 0; column < job.columns; ++column) largest = fmax(largest, (double)x[column]);
        for (long long column = 0; column < job.columns; ++column) sum += exp(x[column] - largest);
        for (long long column = 0; column < job.columns; ++column) job.out[row * job.columns + column] = exp(x[column] - largest) / sum;
    }
}

extern "C" __global__ void layer_norm(Rows job) {
    EACH(row, job.rows) {
        const float* x = job.x + row * job.columns;
        double sum = 0, squares = 0;
        for (long long column = 0; column < job.columns; ++column) sum += x[column];
        const double mean = sum / job.columns;
        for (long long column = 0; column < job.columns; ++column) squares += (x[column] - mean) * (x[column] - mean);
        const double inverse = 1 / sqrt(squares / job.columns + job.eps);
        job.mean[row] = mean;
        job.inverse_deviation[row] = inverse;
        for (long long column = 0; column < job.columns; ++column) {
            const double scaled = (x[column] - mean) * inverse * (job.gamma ? job.gamma[column] : 1);
            job.out[row * job.columns + column] = scaled + (job.beta ? job.beta[column] : 0);
        }
    }
}
