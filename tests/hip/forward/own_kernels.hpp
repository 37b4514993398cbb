// Compiles the kernels with which a forwarder supplies what NVIDIA's libraries lack.

#pragma once

#include <string>

#include "beside_hip.hpp"

// A module for the current GPU. It is null on failure, and the compiler's log is then on stderr.
inline CUmodule compile_module(const char* source) {
    CUdevice device;
    int major = 0, minor = 0;
    if (cuCtxGetDevice(&device)) return nullptr;
    cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
    cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
    const std::string target = "-arch=sm_" + std::to_string(major * 10 + minor);
    const char* options[] = {target.c_str()};

    nvrtcProgram program;
    if (nvrtcCreateProgram(&program, source, "kernels.cu", 0, nullptr, nullptr)) return nullptr;
    CUmodule module = nullptr;
    size_t bytes = 0;
    if (nvrtcCompileProgram(program, 1, options) == NVRTC_SUCCESS) {
        nvrtcGetCUBINSize(program, &bytes);
        std::string image(bytes, 0);
        nvrtcGetCUBIN(program, image.data());
        cuModuleLoadData(&module, image.data());
    } else {
        nvrtcGetProgramLogSize(program, &bytes);
        std::string log(bytes, 0);
        nvrtcGetProgramLog(program, log.data());
        std::fputs(log.c_str(), stderr);
    }
    nvrtcDestroyProgram(&program);
    return module;
}
