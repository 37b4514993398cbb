// The outcome of a forwarded call.

#pragma once

#include "beside_hip.hpp"

// Keeps a failure for hipGetLastError, and returns it.
hipError_t outcome(hipError_t status);
hipError_t outcome(CUresult status);

#define REQUIRE(condition) \
    if (!(condition)) return outcome(hipErrorInvalidValue)
#define TRY(call) \
    if (const CUresult status = (call)) return outcome(status)

// What a block may use on most of AMD's GPUs, static and dynamic together.
constexpr int SHARED_BYTES = 64 << 10;
