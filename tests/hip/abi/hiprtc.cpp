// Generated from the bindings in src/backends/hip. Do not edit.
#include "patterns.hpp"
#include <hip/hiprtc.h>
FUNCTION(hiprtcGetErrorString, Signed<1>*, Unsigned<4>);
FUNCTION(hiprtcCreateProgram, Unsigned<4>, Anything**, Signed<1>*, Signed<1>*, Signed<4>, Signed<1>**, Signed<1>**);
FUNCTION(hiprtcDestroyProgram, Unsigned<4>, Anything**);
FUNCTION(hiprtcAddNameExpression, Unsigned<4>, Anything*, Signed<1>*);
FUNCTION(hiprtcCompileProgram, Unsigned<4>, Anything*, Signed<4>, Signed<1>**);
FUNCTION(hiprtcGetProgramLogSize, Unsigned<4>, Anything*, Unsigned<8>*);
FUNCTION(hiprtcGetProgramLog, Unsigned<4>, Anything*, Unsigned<1>*);
FUNCTION(hiprtcGetCodeSize, Unsigned<4>, Anything*, Unsigned<8>*);
FUNCTION(hiprtcGetCode, Unsigned<4>, Anything*, Unsigned<1>*);
FUNCTION(hiprtcGetLoweredName, Unsigned<4>, Anything*, Signed<1>*, Signed<1>**);
