// What portable kernels need of CUDA and HIP. The OpenCL prelude defines the same names.

typedef signed char i8;
typedef unsigned char u8;
typedef short i16;
typedef unsigned short u16;
typedef int i32;
typedef unsigned int u32;
typedef long long i64;
typedef unsigned long long u64;

// HIP gives the second launch bound another meaning.
#if defined(RESIDENT_BLOCKS) && !defined(__HIP__)
#define KERNEL extern "C" __global__ __launch_bounds__(THREADS, RESIDENT_BLOCKS)
#else
#define KERNEL extern "C" __global__ __launch_bounds__(THREADS)
#endif
#define FUNCTION __device__ inline __attribute__((always_inline))
#define GLOBAL
#define LOCAL
#define SHARED __shared__
#define RESTRICT __restrict__
#define UNROLL _Pragma("unroll")
#define BARRIER() __syncthreads()
#define HAS_DOUBLE 1

FUNCTION i32 thread_index() { return threadIdx.x; }
FUNCTION i64 block_index() { return (i64)blockIdx.y * gridDim.x + blockIdx.x; }

FUNCTION u32 bits_of_float(float value) { return __float_as_uint(value); }
FUNCTION float float_of_bits(u32 bits) { return __uint_as_float(bits); }
FUNCTION u64 bits_of_double(double value) { return (u64)__double_as_longlong(value); }
FUNCTION double double_of_bits(u64 bits) { return __longlong_as_double((i64)bits); }

// Groups of 32 lie within one wavefront of either width.
#define SHUFFLE_WIDTH 32

#ifdef __HIP__

#define SHUFFLE_XOR(value, distance) __shfl_xor(value, distance, SHUFFLE_WIDTH)

FUNCTION float quick_expf(float x) { return __expf(x); }
FUNCTION float quick_reciprocalf(float x) { return __builtin_amdgcn_rcpf(x); }

FUNCTION float float_of_half(u16 bits) { return (float)__builtin_bit_cast(_Float16, bits); }
FUNCTION u16 half_of_float(float value) { return __builtin_bit_cast(u16, (_Float16)value); }

#else

#define SHUFFLE_XOR(value, distance) __shfl_xor_sync(0xffffffffu, value, distance)

// Left to itself, the compiler splits some of these into four stores.
#define HAS_WIDE_STORE 1
FUNCTION void store_wide(uint4* to, uint4 four) {
    asm volatile("st.global.v4.u32 [%0], {%1, %2, %3, %4};"
                 :
                 : "l"(__cvta_generic_to_global(to)), "r"(four.x), "r"(four.y), "r"(four.z), "r"(four.w)
                 : "memory");
}

// Keeps what is derived from a word from being held in registers in its place.
#define KEEP_PACKED(word) asm volatile("" : "+r"(word))

#if __CUDA_ARCH__ >= 900
// For kernels that run in clusters. A block may reach another's shared memory once that has arrived.
#define CLUSTER_ARRIVE() asm volatile("barrier.cluster.arrive.relaxed;")
#define CLUSTER_WAIT() asm volatile("barrier.cluster.wait;" ::: "memory")
#define CLUSTER_BARRIER() asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory")

template <typename T>
FUNCTION T* IN_BLOCK(T* shared, i32 rank) {
    asm("mapa.u64 %0, %0, %1;" : "+l"(shared) : "r"(rank));
    return shared;
}
#endif

FUNCTION float quick_expf(float x) {
    float result;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x * 1.44269504f));
    return result;
}

FUNCTION float quick_reciprocalf(float x) {
    float result;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x));
    return result;
}

FUNCTION float float_of_half(u16 bits) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
}

FUNCTION u16 half_of_float(float value) {
    u16 bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
}

#if __CUDA_ARCH__ >= 800
#define HAS_PAIR_CONVERSIONS 1

FUNCTION u32 f16_pair(float low, float high) {
    u32 bits;
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(high), "f"(low));
    return bits;
}

FUNCTION u32 bf16_pair(float low, float high) {
    u32 bits;
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(high), "f"(low));
    return bits;
}
#endif

// CUDA 12.0 has these instructions only from sm_90 on.
#if __CUDA_ARCH__ >= 900 || (__CUDA_ARCH__ >= 890 && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ > 1200)
#define HAS_F8_CONVERSIONS 1

FUNCTION float float_of_e4m3(u8 code) {
    u32 halves;
    asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(halves) : "h"((u16)code));
    return float_of_half((u16)halves);
}

FUNCTION u8 e4m3_of_float(float value) {
    u16 codes;
    asm("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %1;" : "=h"(codes) : "f"(value));
    return (u8)codes;
}

FUNCTION u8 e5m2_of_float(float value) {
    u16 codes;
    asm("cvt.rn.satfinite.e5m2x2.f32 %0, %1, %1;" : "=h"(codes) : "f"(value));
    return (u8)codes;
}
#endif

#endif
