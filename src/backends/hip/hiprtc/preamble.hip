// Put before every user kernel on HIP: what hipRTC lacks, and CUDA kernels count on.

#include <math.h>

// So that one guard hides host code from both run-time compilers.
#ifndef __CUDACC_RTC__
#define __CUDACC_RTC__ 1
#endif

#ifndef assert
#define assert(condition) ((condition) ? (void)0 : __builtin_trap())
#endif

// HIP's masks have 64 bits. One of 32 is CUDA's, so it speaks of a group of 32 lanes, of which a
// wavefront holds one or two.
#ifdef __AMDGCN__
#define OPSEQ_SHUFFLE(name, Offset)                                                                 \
    template <class Value> __device__ inline Value name##_sync(unsigned, Value value, Offset offset, int width = 32) { \
        return name(value, offset, width);                                                          \
    }
OPSEQ_SHUFFLE(__shfl, int)
OPSEQ_SHUFFLE(__shfl_xor, int)
OPSEQ_SHUFFLE(__shfl_up, unsigned)
OPSEQ_SHUFFLE(__shfl_down, unsigned)
#undef OPSEQ_SHUFFLE

// A template, so that it gives way to the function that ROCm 7 has.
template <class = void> __device__ inline void __syncwarp(unsigned = 0) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}
#endif
