// Generated from the bindings in src/backends/hip. Do not edit.
#include "patterns.hpp"
#include <hipblas/hipblas.h>
CONSTANT(HIPBLAS_GEMM_DEFAULT, 160);
FUNCTION(hipblasCreate, Unsigned<4>, Anything**);
FUNCTION(hipblasDestroy, Unsigned<4>, Anything*);
FUNCTION(hipblasSetStream, Unsigned<4>, Anything*, Anything*);
FUNCTION(hipblasSgemv, Unsigned<4>, Anything*, Unsigned<4>, Signed<4>, Signed<4>, Anything*, Anything*, Signed<4>, Anything*, Signed<4>, Anything*, Anything*, Signed<4>);
FUNCTION(hipblasDgemv, Unsigned<4>, Anything*, Unsigned<4>, Signed<4>, Signed<4>, Anything*, Anything*, Signed<4>, Anything*, Signed<4>, Anything*, Anything*, Signed<4>);
