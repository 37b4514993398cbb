// Activations, sums of tensors and softmax.

#include "forward.hpp"

using namespace nvidia;

namespace {

struct Activation : miopenActivationDescriptor {
    miopenActivationMode_t mode;
    float alpha;
    // Null for the modes that cuDNN lacks.
    Descriptor<cudnnActivationStruct> cudnn;
};

const std::map<miopenActivationMode_t, cudnnActivationMode_t> MODES = {
    {miopenActivationLOGISTIC, CUDNN_ACTIVATION_SIGMOID}, {miopenActivationTANH, CUDNN_ACTIVATION_TANH},
    {miopenActivationRELU, CUDNN_ACTIVATION_RELU},        {miopenActivationCLIPPEDRELU, CUDNN_ACTIVATION_CLIPPED_RELU},
    {miopenActivationELU, CUDNN_ACTIVATION_ELU},
};

const std::set<miopenActivationMode_t> CURVES = {miopenActivationLOGISTIC, miopenActivationTANH, miopenActivationELU,
                                                 miopenActivationSOFTRELU};

// The one description that all these tensors must have.
const Tensor& shared(std::initializer_list<miopenTensorDescriptor_t> tensors) {
    const Tensor& first = f16_or_f32(*tensors.begin());
    for (auto tensor : tensors) require(first.is_like(tensor_of(tensor)), "the tensors are alike");
    return first;
}

cudnnSoftmaxAlgorithm_t translated(miopenSoftmaxAlgorithm_t algorithm) {
    if (algorithm == MIOPEN_SOFTMAX_LOG) return CUDNN_SOFTMAX_LOG;
    return algorithm == MIOPEN_SOFTMAX_ACCURATE ? CUDNN_SOFTMAX_ACCURATE : CUDNN_SOFTMAX_FAST;
}

cudnnSoftmaxMode_t translated(miopenSoftmaxMode_t mode) {
    return mode == MIOPEN_SOFTMAX_MODE_CHANNEL ? CUDNN_SOFTMAX_MODE_CHANNEL : CUDNN_SOFTMAX_MODE_INSTANCE;
}

} // namespace

miopenStatus_t miopenCreateActivationDescriptor(miopenActivationDescriptor_t* out) { return create<Activation>(out); }
miopenStatus_t miopenDestroyActivationDescriptor(miopenActivationDescriptor_t object) { return destroy<Activation>(object); }

miopenStatus_t miopenSetActivationDescriptor(miopenActivationDescriptor_t descriptor, miopenActivationMode_t mode,
                                             double alpha, double beta, double) {
    return answer([&] {
        Activation& function = *static_cast<Activation*>(descriptor);
        require(mode != miopenActivationPOWER && mode <= miopenActivationELU, "the mode is one that is forwarded");
        require(mode != miopenActivationTANH || (alpha == 1 && beta == 1), "beta·tanh(alpha·x) is the plain tanh");
        function.mode = mode, function.alpha = alpha, function.cudnn = {};
        if (!MODES.count(mode)) return;
        function.cudnn = {cudnnCreateActivationDescriptor, cudnnDestroyActivationDescriptor};
        pass_on(cudnnSetActivationDescriptor(function.cudnn, MODES.at(mode), CUDNN_PROPAGATE_NAN, alpha));
    });
}

miopenStatus_t miopenActivationForward(miopenHandle_t handle, miopenActivationDescriptor_t descriptor, const void* alpha,
                                       miopenTensorDescriptor_t of_x, const void* x, const void* beta,
                                       miopenTensorDescriptor_t of_y, void* y) {
    return answer([&] {
        require_plain(alpha, beta);
        const Activation& function = *static_cast<Activation*>(descriptor);
        const Tensor& tensor = shared({of_x, of_y});
        if (function.mode == miopenActivationELU || function.mode == miopenActivationSOFTRELU) only_f32(of_x);
        if (!function.cudnn) return launch(handle, "activate", tensor, {&function.mode, &function.alpha, &x, &y});
        auto all = tensor.cudnn();
        pass_on(cudnnActivationForward(session_of(handle).cudnn, function.cudnn, alpha, all, x, beta, all, y));
    });
}

miopenStatus_t miopenActivationBackward(miopenHandle_t handle, miopenActivationDescriptor_t descriptor, const void* alpha,
                                        miopenTensorDescriptor_t of_y, const void* y, miopenTensorDescriptor_t of_dy,
                                        const void* dy, miopenTensorDescriptor_t of_x, const void* x, const void* beta,
                                        miopenTensorDescriptor_t of_dx, void* dx) {
    return answer([&] {
        require_plain(alpha, beta);
        const Activation& function = *static_cast<Activation*>(descriptor);
        const Tensor& tensor = shared({of_y, of_dy, of_x, of_dx});
        if (CURVES.count(function.mode)) only_f32(of_x);
        if (!function.cudnn) return launch(handle, "activate_backward", tensor, {&function.mode, &function.alpha, &x, &dy, &dx});
        auto all = tensor.cudnn();
        pass_on(cudnnActivationBackward(session_of(handle).cudnn, function.cudnn, alpha, all, y, all, dy, all, x, beta, all, dx));
    });
}

miopenStatus_t miopenOpTensor(miopenHandle_t handle, miopenTensorOp_t op, const void* alpha1, miopenTensorDescriptor_t of_a,
                              const void* a, const void* alpha2, miopenTensorDescriptor_t of_b, const void* b,
                              const void* beta, miopenTensorDescriptor_t of_c, void* c) {
    return answer([&] {
        const Tensor &whole = shared({of_a, of_c}), &addend = tensor_of(of_b);
        require(op == miopenTensorOpAdd, "the op is one that is forwarded");
        require(whole.is_nchw() && addend.is_nchw(), "tensor ops take the axes as they lie in memory");
        require(addend.type == whole.type && addend.shape.size() == whole.shape.size(), "B has the type and rank of C");
        Descriptor<cudnnOpTensorStruct> sum(cudnnCreateOpTensorDescriptor, cudnnDestroyOpTensorDescriptor);
        pass_on(cudnnSetOpTensorDescriptor(sum, CUDNN_OP_TENSOR_ADD, CUDNN_DATA_FLOAT, CUDNN_PROPAGATE_NAN));
        auto both = whole.cudnn();
        pass_on(cudnnOpTensor(session_of(handle).cudnn, sum, alpha1, both, a, alpha2, addend.cudnn(), b, beta, both, c));
    });
}

miopenStatus_t miopenSoftmaxForward_V2(miopenHandle_t handle, const void* alpha, miopenTensorDescriptor_t of_x, const void* x,
                                       const void* beta, miopenTensorDescriptor_t of_y, void* y,
                                       miopenSoftmaxAlgorithm_t algorithm, miopenSoftmaxMode_t mode) {
    return answer([&] {
        require(only_f32(of_x).shape.size() == 4, "softmax takes rank 4");
        auto all = shared({of_x, of_y}).cudnn();
        pass_on(cudnnSoftmaxForward(session_of(handle).cudnn, translated(algorithm), translated(mode), alpha, all, x, beta, all, y));
    });
}

miopenStatus_t miopenSoftmaxBackward_V2(miopenHandle_t handle, const void* alpha, miopenTensorDescriptor_t of_y, const void* y,
                                        miopenTensorDescriptor_t of_dy, const void* dy, const void* beta,
                                        miopenTensorDescriptor_t of_dx, void* dx, miopenSoftmaxAlgorithm_t algorithm,
                                        miopenSoftmaxMode_t mode) {
    return answer([&] {
        require(only_f32(of_y).shape.size() == 4, "softmax takes rank 4");
        auto all = shared({of_y, of_dy, of_dx}).cudnn();
        pass_on(cudnnSoftmaxBackward(session_of(handle).cudnn, translated(algorithm), translated(mode), alpha, all, y, all, dy,
                                     beta, all, dx));
    });
}
