// Turns source for hipRTC into source for NVRTC.

#pragma once

#include <string>

// What hipRTC has built in, so that the branches written for HIP are the ones that run.
constexpr char BUILT_INS[] = R"(
#define __HIP__ 1
#define __HIPCC_RTC__ 1
#define __HIP_PLATFORM_AMD__ 1

struct opseq_float16 {
    unsigned short bits;
    __device__ opseq_float16() {}
    __device__ opseq_float16(float value) { asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value)); }
    __device__ operator float() const {
        float value;
        asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
        return value;
    }
};
#define _Float16 opseq_float16

template <class To, class From> __device__ inline To opseq_bit_cast(From from) {
    static_assert(sizeof(To) == sizeof(From), "a cast keeps the size");
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}
#define __builtin_bit_cast(To, from) opseq_bit_cast<To>(from)
#define __builtin_amdgcn_rcpf(x) __frcp_rn(x)

#define __shfl(...) __shfl_sync(__activemask(), __VA_ARGS__)
#define __shfl_xor(...) __shfl_xor_sync(0xffffffffu, __VA_ARGS__)
#define __shfl_down(...) __shfl_down_sync(0xffffffffu, __VA_ARGS__)
#define __shfl_up(...) __shfl_up_sync(0xffffffffu, __VA_ARGS__)

// It ticks at 100 MHz.
__device__ inline long long wall_clock64() {
    long long nanoseconds;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
    return nanoseconds / 10;
}
)";

inline std::string for_nvrtc(std::string source) {
    // NVIDIA's GPUs cannot empty their instruction cache, so that kernel is launched and does nothing.
    for (const std::string instruction : {"\"s_icache_inv\"", "\"s_nop 0\""})
        for (size_t at; (at = source.find(instruction)) != std::string::npos;)
            source.replace(at, instruction.size(), "\"\"");
    return BUILT_INS + source;
}
