// Lets one kernel be built as C for the CPU and as CUDA. DTYPE is 0 for f32, 1 for f16, 2 for bf16.

#ifdef __CUDACC_RTC__
#define KERNEL __global__ void
#define HELPER __device__ inline
#define FOR_EACH(i, count) \
    for (long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x; i < (count); i += gridDim.x * (long long)blockDim.x)
#define STATE __device__
#else
#include <stdio.h>
#define KERNEL void
#define HELPER static inline
#define FOR_EACH(i, count) for (long long i = 0; i < (count); i++)
#define STATE static
#endif

typedef union { float value; unsigned bits; } Word;

HELPER float from_bits(unsigned bits) { Word word; word.bits = bits; return word.value; }
HELPER unsigned to_bits(float value) { Word word; word.value = value; return word.bits; }

#if DTYPE == 0
typedef float Element;
#define LOAD(element) (element)
#define STORE(value) (value)
#elif defined(__CUDACC_RTC__) && DTYPE == 1
#include <cuda_fp16.h>
typedef __half Element;
#define LOAD __half2float
#define STORE __float2half
#elif defined(__CUDACC_RTC__)
#include <cuda_bf16.h>
typedef __nv_bfloat16 Element;
#define LOAD __bfloat162float
#define STORE __float2bfloat16
#elif DTYPE == 1
typedef _Float16 Element;
#define LOAD(element) ((float)(element))
#define STORE(value) ((Element)(value))
#else
typedef unsigned short Element;
#define LOAD(element) from_bits((unsigned)(element) << 16)
#define STORE(value) ((Element)((to_bits(value) + 0x7fff + (to_bits(value) >> 16 & 1)) >> 16))
#endif
