// The list of architectures, which ROCm keeps in the compiler library that hipRTC links to.

#include <iterator>

#include <amd_comgr/amd_comgr.h>

static const char* const NAMES[] = {
    "amdgcn-amd-amdhsa--gfx90a", "amdgcn-amd-amdhsa--gfx942",  "amdgcn-amd-amdhsa--gfx950",
    "amdgcn-amd-amdhsa--gfx1100", "amdgcn-amd-amdhsa--gfx1201",
};

amd_comgr_status_t amd_comgr_get_isa_count(size_t* count) {
    *count = std::size(NAMES);
    return AMD_COMGR_STATUS_SUCCESS;
}

amd_comgr_status_t amd_comgr_get_isa_name(size_t index, const char** name) {
    if (index >= std::size(NAMES)) return AMD_COMGR_STATUS_ERROR_INVALID_ARGUMENT;
    *name = NAMES[index];
    return AMD_COMGR_STATUS_SUCCESS;
}
