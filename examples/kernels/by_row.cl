// y = x / sqrt(mean(x * x) + eps) * scale. A work-group takes one row.
__kernel void by_row(int cols, float eps, __global const float* x, __global const float* scale,
                     __global float* y, __local float* sums) {
    const int own = get_local_id(0), threads = get_local_size(0);
    const size_t start = get_group_id(0) * cols;
    float sum = 0;
    for (int i = own; i < cols; i += threads) sum += x[start + i] * x[start + i];
    sums[own] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);

    sum = 0;
    for (int other = 0; other < threads; other++) sum += sums[other];
    const float inverse = rsqrt(sum / cols + eps);
    for (int i = own; i < cols; i += threads) y[start + i] = x[start + i] * inverse * scale[i];
}
