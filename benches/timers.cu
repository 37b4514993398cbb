// Kernels that opseq and its peers both time.

// Waits for a set time and touches no memory.
extern "C" __global__ void spin(long long nanoseconds, float *out) {
    long long start, now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    while (now - start < nanoseconds);
}

extern "C" __global__ void add(long long count, const float *a, const float *b, float *out) {
    long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
    if (i < count) out[i] = a[i] + b[i];
}
