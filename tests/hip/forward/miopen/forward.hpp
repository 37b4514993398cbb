// MIOpen's objects, as far as cuDNN needs them. A call that MIOpen would refuse, or answer with
// nonsense, is refused here with a line on stderr.

#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include <miopen/miopen.h>

#include "beside_hip.hpp"
namespace nvidia {
#include <cudnn.h>
}

using nvidia::cudnnStatus_t;

struct Failure {
    miopenStatus_t status;
};

// Throws unless the caller keeps one of MIOpen's rules.
void require(bool holds, const char* rule);
// Throws what cuDNN's status means in MIOpen's terms.
void pass_on(cudnnStatus_t status);
// MIOpen reads alpha and beta as floats, and nearly always takes only 1 and 0.
void require_plain(const void* alpha, const void* beta);

template <class Body> miopenStatus_t answer(Body body) {
    try {
        body();
        return miopenStatusSuccess;
    } catch (Failure failure) {
        return failure.status;
    }
}

template <class Object, class Base> miopenStatus_t create(Base** out) {
    *out = new Object();
    return miopenStatusSuccess;
}

template <class Object, class Base> miopenStatus_t destroy(Base* object) {
    delete static_cast<Object*>(object);
    return miopenStatusSuccess;
}

// One of cuDNN's descriptors. Copies share it.
template <class Raw> struct Descriptor {
    Descriptor() = default;
    Descriptor(cudnnStatus_t (*create)(Raw**), cudnnStatus_t (*destroy)(Raw*)) {
        Raw* made = nullptr;
        pass_on(create(&made));
        raw.reset(made, destroy);
    }
    operator Raw*() const { return raw.get(); }

    std::shared_ptr<Raw> raw;
};

struct Tensor : miopenTensorDescriptor {
    miopenDataType_t type;
    std::vector<int> shape, strides;

    size_t elements() const;
    size_t bytes() const { return elements() * (type == miopenFloat ? 4 : 2); }
    bool is_nchw() const;
    bool is_nhwc() const;
    bool is_like(const Tensor& other) const;
    nvidia::cudnnDataType_t cudnn_type() const;
    Descriptor<nvidia::cudnnTensorStruct> cudnn() const;
};

// A tensor of one of the two types that all of MIOpen's calls take.
const Tensor& f16_or_f32(miopenTensorDescriptor_t tensor);
// A tensor of a call that would compute in f16 for one of f16, which cuDNN does not imitate.
const Tensor& only_f32(miopenTensorDescriptor_t tensor);
inline const Tensor& tensor_of(miopenTensorDescriptor_t tensor) { return *static_cast<Tensor*>(tensor); }

struct Session : miopenHandle {
    nvidia::cudnnHandle_t cudnn;
    CUstream stream;
    // The problems, each followed by a solution's number, that have been compiled.
    std::set<std::vector<int>> compiled;
    // The input and output of the forward pooling that last left its indices in a workspace.
    std::map<const void*, std::pair<const void*, const void*>> pooled;
};

inline Session& session_of(miopenHandle_t handle) { return *static_cast<Session*>(handle); }

// Runs one of the kernels for what cuDNN lacks, with a thread for each element of `tensor`. Its
// parameters are the count, whether the type is f16, and then `arguments`.
void launch(miopenHandle_t handle, const char* name, const Tensor& tensor, std::vector<const void*> arguments);

inline const float ONE = 1, ZERO = 0;
