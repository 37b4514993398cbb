// What portable kernels need of OpenCL. The CUDA and HIP prelude defines the same names.

// Code that serves every type has tests and branches that are idle for some.
#pragma clang diagnostic ignored "-Wtautological-compare"
#pragma clang diagnostic ignored "-Wconstant-logical-operand"
#pragma clang diagnostic ignored "-Warray-bounds"

typedef char i8;
typedef uchar u8;
typedef short i16;
typedef ushort u16;
typedef int i32;
typedef uint u32;
typedef long i64;
typedef ulong u64;

#define KERNEL __kernel __attribute__((reqd_work_group_size(THREADS, 1, 1)))
// A helper that is not inlined can make PoCL share one `__local` array between work-groups.
#define FUNCTION static inline __attribute__((always_inline))
#define GLOBAL __global
#define LOCAL __local
#define SHARED __local
#define RESTRICT restrict
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)

// Unrolling keeps arrays in a GPU's registers. On a CPU it mostly slows the compiler.
#if defined(__x86_64__) || defined(__aarch64__)
#define UNROLL
#else
#define UNROLL _Pragma("unroll")
#endif

FUNCTION i32 thread_index(void) { return get_local_id(0); }
FUNCTION i64 block_index(void) { return (i64)get_group_id(1) * get_num_groups(0) + get_group_id(0); }

FUNCTION u32 bits_of_float(float value) { return as_uint(value); }
FUNCTION float float_of_bits(u32 bits) { return as_float(bits); }

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define HAS_DOUBLE 1
FUNCTION u64 bits_of_double(double value) { return as_ulong(value); }
FUNCTION double double_of_bits(u64 bits) { return as_double(bits); }
#endif

// Sub-groups are optional, so threads exchange values through local memory alone.
#define SHUFFLE_WIDTH 1

// The precision of the `native_` functions is the vendor's choice.
FUNCTION float quick_expf(float x) { return exp(x); }
FUNCTION float quick_reciprocalf(float x) { return 1.0f / x; }

// These two need no cl_khr_fp16.
FUNCTION float float_of_half(u16 bits) { return vload_half(0, (const __private half*)&bits); }

FUNCTION u16 half_of_float(float value) {
    u16 bits;
    vstore_half_rte(value, 0, (__private half*)&bits);
    return bits;
}
