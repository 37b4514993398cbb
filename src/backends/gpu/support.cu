// The kernels that measurement itself needs.

// The gate's patience is a tenth of a second or a few. On some AMD GPUs the cycle counter has only 20
// bits, so there it reads the clock that ticks at 25 or 100 MHz.
#ifdef __HIP__
#define NOW() wall_clock64()
#define PATIENCE (1LL << 24)
#else
#define NOW() clock64()
#define PATIENCE (1LL << 28)
#endif

// Holds the stream until the host has raised words[0] to the ticket. Should the host be waiting for
// the stream meanwhile, the gate gives up and says so in words[1]. Ticket 0 waits for nothing.
extern "C" __global__ void opseq_gate(volatile unsigned long long* words, unsigned long long ticket) {
    if (ticket == 0) return;
    const long long start = NOW();
    while (words[0] < ticket) {
        if (NOW() - start > PATIENCE) {
            words[1] = ticket;
            return;
        }
    }
}

// Fills the caches with zeros by reading them. Writing would leave dirty lines, which the timed
// kernel would then pay to write back.
extern "C" __global__ void opseq_evict(uint4* zeros, unsigned long long count) {
    const unsigned long long threads = (unsigned long long)gridDim.x * blockDim.x;
    unsigned seen = 0;
    for (unsigned long long i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += threads) {
        const uint4 value = zeros[i];
        seen |= value.x | value.y | value.z | value.w;
    }
    // Never true, but it keeps the loads.
    if (seen != 0) zeros[0].x = seen;
}

#ifdef __HIP__
// AMD's manuals ask for sixteen idle instructions after the invalidation.
extern "C" __global__ void opseq_evict_instructions() {
    asm volatile("s_icache_inv");
#pragma unroll
    for (int i = 0; i < 16; i++) asm volatile("s_nop 0");
}
#endif
