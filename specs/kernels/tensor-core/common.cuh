// Every rung computes c = a·bᵀ in bf16 for row-major a [m, k] and b [n, k], with sums in f32.
#pragma once

typedef unsigned short bf16;

__device__ inline unsigned shared_address(const void *pointer) { return __cvta_generic_to_shared(pointer); }

__device__ inline unsigned pack_bf16(float low, float high) {
    unsigned pair;
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    return pair;
}
