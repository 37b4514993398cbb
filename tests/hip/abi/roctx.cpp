// Generated from the bindings in src/backends/hip. Do not edit.
#include "patterns.hpp"
#include <roctracer/roctx.h>
FUNCTION(roctxRangePushA, Signed<4>, Signed<1>*);
FUNCTION(roctxRangePop, Signed<4>);
