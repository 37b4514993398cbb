// Lets one file use both vendors' headers, which define the same vector and number types:
//
//     #include <hipblas/hipblas.h>
//     #include "beside_hip.hpp"
//     namespace nvidia {
//     #include <cublas_v2.h>
//     }
//
// C functions keep their symbols inside a namespace. The driver's and NVRTC's headers clash with
// nothing and stay outside, as must every standard header that CUDA's include.

#pragma once

#include <cassert>
#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <math.h>
#include <new>
#include <stdlib.h>
#include <type_traits>
#include <utility>

#include <cuda.h>
#include <hip/hip_runtime_api.h>
#include <nvrtc.h>

// A forwarded stream is CUDA's own, as is a device pointer. All belong to the primary context.
inline CUstream cuda_stream(hipStream_t stream) { return reinterpret_cast<CUstream>(stream); }
inline CUdeviceptr cuda_pointer(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }
