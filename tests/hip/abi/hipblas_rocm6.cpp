// Generated from the bindings in src/backends/hip. Do not edit.
#include "patterns.hpp"
#include <hipblas/hipblas.h>
#if hipblasVersionMajor == 2
FUNCTION(hipblasGemmStridedBatchedEx_v2, Unsigned<4>, Anything*, Unsigned<4>, Unsigned<4>, Signed<4>, Signed<4>, Signed<4>, Anything*, Anything*, Unsigned<4>, Signed<4>, Signed<8>, Anything*, Unsigned<4>, Signed<4>, Signed<8>, Anything*, Anything*, Unsigned<4>, Signed<4>, Signed<8>, Signed<4>, Unsigned<4>, Unsigned<4>);
#else
#pragma message "not for these headers"
#endif
