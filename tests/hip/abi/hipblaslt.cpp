// Generated from the bindings in src/backends/hip. Do not edit.
#include "patterns.hpp"
#include <hipblaslt/hipblaslt.h>
#include <hipblaslt/hipblaslt-ext-op.h>

STRUCT(hipblasLtMatmulAlgo_t, 24, 8);
FIELD(hipblasLtMatmulAlgo_t, data, 0, Array<Unsigned<1>, 16>);
FIELD(hipblasLtMatmulAlgo_t, max_workspace_bytes, 16, Unsigned<8>);

STRUCT(hipblasLtMatmulHeuristicResult_t, 56, 8);
FIELD(hipblasLtMatmulHeuristicResult_t, algo, 0, hipblasLtMatmulAlgo_t);
FIELD(hipblasLtMatmulHeuristicResult_t, workspaceSize, 24, Unsigned<8>);
FIELD(hipblasLtMatmulHeuristicResult_t, state, 32, Unsigned<4>);
FUNCTION(hipblasLtCreate, Unsigned<4>, Anything**);
FUNCTION(hipblasLtDestroy, Unsigned<4>, Anything*);
FUNCTION(hipblasLtGetVersion, Unsigned<4>, Anything*, Signed<4>*);
FUNCTION(hipblasLtMatrixLayoutCreate, Unsigned<4>, Anything**, Unsigned<4>, Unsigned<8>, Unsigned<8>, Signed<8>);
FUNCTION(hipblasLtMatrixLayoutSetAttribute, Unsigned<4>, Anything*, Unsigned<4>, Anything*, Unsigned<8>);
FUNCTION(hipblasLtMatrixLayoutDestroy, Unsigned<4>, Anything*);
FUNCTION(hipblasLtMatmulDescCreate, Unsigned<4>, Anything**, Unsigned<4>, Unsigned<4>);
FUNCTION(hipblasLtMatmulDescSetAttribute, Unsigned<4>, Anything*, Unsigned<4>, Anything*, Unsigned<8>);
FUNCTION(hipblasLtMatmulDescDestroy, Unsigned<4>, Anything*);
FUNCTION(hipblasLtMatmulPreferenceCreate, Unsigned<4>, Anything**);
FUNCTION(hipblasLtMatmulPreferenceSetAttribute, Unsigned<4>, Anything*, Unsigned<4>, Anything*, Unsigned<8>);
FUNCTION(hipblasLtMatmulPreferenceDestroy, Unsigned<4>, Anything*);
FUNCTION(hipblasLtMatmulAlgoGetHeuristic, Unsigned<4>, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Signed<4>, hipblasLtMatmulHeuristicResult_t*, Signed<4>*);
FUNCTION(hipblasLtMatmul, Unsigned<4>, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, hipblasLtMatmulAlgo_t*, Anything*, Unsigned<8>, Anything*);
FUNCTION(hipblasLtMatrixTransformDescCreate, Unsigned<4>, Anything**, Unsigned<4>);
FUNCTION(hipblasLtMatrixTransformDescSetAttribute, Unsigned<4>, Anything*, Unsigned<4>, Anything*, Unsigned<8>);
FUNCTION(hipblasLtMatrixTransformDescDestroy, Unsigned<4>, Anything*);
FUNCTION(hipblasLtMatrixTransform, Unsigned<4>, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*);
FUNCTION(hipblasltExtSoftmax, Unsigned<4>, Unsigned<4>, Unsigned<4>, Unsigned<4>, Unsigned<4>, Anything*, Anything*, Anything*);
FUNCTION(hipblasltExtLayerNorm, Unsigned<4>, Unsigned<4>, Anything*, Anything*, Anything*, Anything*, Unsigned<4>, Unsigned<4>, Float<4>, Anything*, Anything*, Anything*);
FUNCTION(hipblasltExtAMax, Unsigned<4>, Unsigned<4>, Unsigned<4>, Anything*, Anything*, Unsigned<4>, Unsigned<4>, Anything*);
