// Keeps one thread busy for a set time and touches no memory.
extern "C" __global__ void spin(long long nanoseconds, float *out) {
    long long start, now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    while (now - start < nanoseconds);
}
