// hipRTC's programs, compiled by NVRTC for sm_90 or for what OPSEQ_TEST_SM names.

#include <cstdlib>
#include <string>
#include <vector>

#include <hip/hip_version.h>
#include <hip/hiprtc.h>
#include <nvrtc.h>

#include "dialect.hpp"
#include "metadata.hpp"

struct _hiprtcProgram {
    nvrtcProgram cuda;
    std::string log, code;
};

// The codes have the same numbers.
static hiprtcResult outcome(nvrtcResult status) { return static_cast<hiprtcResult>(status); }

static std::string variable(const char* name, const char* otherwise) {
    const char* value = std::getenv(name);
    return value ? value : otherwise;
}

template <class Measure, class Fetch> static std::string fetched(nvrtcProgram program, Measure measure, Fetch fetch) {
    size_t size = 0;
    measure(program, &size);
    std::string bytes(size, 0);
    if (size > 0) fetch(program, bytes.data());
    return bytes;
}

const char* hiprtcGetErrorString(hiprtcResult status) { return nvrtcGetErrorString(static_cast<nvrtcResult>(status)); }

// ROCm 7 added a `const` to its arrays of texts.
using Texts = std::conditional_t<HIP_VERSION_MAJOR >= 7, const char* const*, const char**>;

hiprtcResult hiprtcCreateProgram(hiprtcProgram* program, const char* source, const char* name, int count, Texts contents, Texts names) {
    std::vector<const char*> all_names{"hip/hip_fp16.h", "hip/hip_bf16.h"};
    std::vector<const char*> all_contents{
        "#include <cuda_fp16.h>\n",
        "#include <cuda_bf16.h>\ntypedef __nv_bfloat16 __hip_bfloat16;\n",
    };
    for (int i = 0; i < count; i++) {
        if (!*contents[i]) return HIPRTC_ERROR_INVALID_INPUT;
        // The 16-bit types come from CUDA's own headers.
        if (std::string(names[i]).find("16.h") != std::string::npos) continue;
        all_names.push_back(names[i]);
        all_contents.push_back(contents[i]);
    }
    *program = new _hiprtcProgram{};
    return outcome(nvrtcCreateProgram(&(*program)->cuda, for_nvrtc(source).c_str(), name, all_names.size(),
                                      all_contents.data(), all_names.data()));
}

hiprtcResult hiprtcDestroyProgram(hiprtcProgram* program) {
    if (!*program) return HIPRTC_ERROR_INVALID_INPUT;
    nvrtcDestroyProgram(&(*program)->cuda);
    delete *program;
    return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcAddNameExpression(hiprtcProgram program, const char* expression) {
    return outcome(nvrtcAddNameExpression(program->cuda, expression));
}

hiprtcResult hiprtcCompileProgram(hiprtcProgram program, int count, Texts given) {
    const std::string headers = "-I" + variable("CUDA_HOME", "/usr/local/cuda") + "/include";
    std::vector<std::string> options{"-arch=" + variable("OPSEQ_TEST_SM", "sm_90"), "--ptxas-options=-v", headers};
    int major, minor;
    nvrtcVersion(&major, &minor);
    // A hit in NVRTC's own cache reports no registers.
    if (std::pair(major, minor) >= std::pair(12, 9)) options.push_back("--no-cache");
    bool has_target = false;
    for (int i = 0; i < count; i++) {
        const std::string option = given[i];
        const auto starts = [&](const char* flag) { return option.rfind(flag, 0) == 0; };
        if (starts("--offload-arch=gfx")) {
            has_target = true;
        } else if (starts("-I") || starts("-D") || starts("-std=")) {
            options.push_back(option);
        } else if (!starts("-O") && !starts("-f") && !starts("-W")) {
            program->log = "error: unknown argument: '" + option + "'";
            return HIPRTC_ERROR_COMPILATION;
        }
    }
    if (!has_target) return HIPRTC_ERROR_INVALID_OPTION;

    std::vector<const char*> pointers;
    for (const std::string& option : options) pointers.push_back(option.c_str());
    const nvrtcResult status = nvrtcCompileProgram(program->cuda, pointers.size(), pointers.data());
    const std::string log = fetched(program->cuda, nvrtcGetProgramLogSize, nvrtcGetProgramLog);
    if (status == NVRTC_SUCCESS) {
        program->code = code_object(fetched(program->cuda, nvrtcGetCUBINSize, nvrtcGetCUBIN), log);
    } else {
        program->log = std::regex_replace(log, std::regex("\\((\\d+)\\): "), ":$1:1: ");
    }
    return outcome(status);
}

hiprtcResult hiprtcGetLoweredName(hiprtcProgram program, const char* expression, const char** name) {
    return outcome(nvrtcGetLoweredName(program->cuda, expression, name));
}

// Unlike NVRTC's, hipRTC's log does not end in a zero.
hiprtcResult hiprtcGetProgramLogSize(hiprtcProgram program, size_t* size) {
    *size = program->log.size();
    return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcGetProgramLog(hiprtcProgram program, char* log) {
    program->log.copy(log, program->log.size());
    return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcGetCodeSize(hiprtcProgram program, size_t* size) {
    *size = program->code.size();
    return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcGetCode(hiprtcProgram program, char* code) {
    program->code.copy(code, program->code.size());
    return HIPRTC_SUCCESS;
}
