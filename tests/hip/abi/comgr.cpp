// Generated from the bindings in src/backends/hip. Do not edit.
#include "patterns.hpp"
#include <amd_comgr/amd_comgr.h>
FUNCTION(amd_comgr_get_isa_count, Signed<4>, Unsigned<8>*);
FUNCTION(amd_comgr_get_isa_name, Signed<4>, Unsigned<8>, Signed<1>**);
