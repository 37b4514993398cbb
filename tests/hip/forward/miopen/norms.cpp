// Batch normalisation and local response normalisation.

#include "forward.hpp"

using namespace nvidia;

namespace {

struct Lrn : miopenLRNDescriptor {
    miopenLRNMode_t mode;
    int size;
    double alpha, beta, k;
};

struct BatchNorm {
    BatchNorm(miopenBatchNormMode_t given, std::initializer_list<miopenTensorDescriptor_t> images,
              miopenTensorDescriptor_t of_parameters) {
        const Tensor &x = tensor_of(*images.begin()), &kept = tensor_of(of_parameters);
        for (auto other : images) require(x.is_like(tensor_of(other)), "the images are alike");
        require(x.shape.size() == 4, "the rank is 4, since some releases misread NHWC of rank 5");
        std::vector<int> derived = x.shape;
        derived[0] = 1;
        if (given == miopenBNSpatial) std::fill(derived.begin() + 2, derived.end(), 1);
        require(kept.shape == derived && kept.type == miopenFloat, "the parameters are f32, in the shape that the mode gives");
        mode = given == miopenBNSpatial ? CUDNN_BATCHNORM_SPATIAL : CUDNN_BATCHNORM_PER_ACTIVATION;
        image = x.cudnn(), parameters = kept.cudnn();
    }

    cudnnBatchNormMode_t mode;
    Descriptor<cudnnTensorStruct> image, parameters;
};

void require_both_or_neither(const void* first, const void* second) {
    require(!first == !second, "a mean comes with its variance");
}

} // namespace

miopenStatus_t miopenBatchNormalizationForwardInference(miopenHandle_t handle, miopenBatchNormMode_t mode, void* alpha, void* beta,
                                                        miopenTensorDescriptor_t of_x, const void* x,
                                                        miopenTensorDescriptor_t of_y, void* y,
                                                        miopenTensorDescriptor_t of_parameters, void* scale, void* bias,
                                                        void* mean, void* variance, double epsilon) {
    return answer([&] {
        require_plain(alpha, beta);
        BatchNorm norm(mode, {of_x, of_y}, of_parameters);
        pass_on(cudnnBatchNormalizationForwardInference(session_of(handle).cudnn, norm.mode, alpha, beta, norm.image, x,
                                                        norm.image, y, norm.parameters, scale, bias, mean, variance, epsilon));
    });
}

miopenStatus_t miopenBatchNormalizationForwardTraining(miopenHandle_t handle, miopenBatchNormMode_t mode, void* alpha, void* beta,
                                                       miopenTensorDescriptor_t of_x, const void* x,
                                                       miopenTensorDescriptor_t of_y, void* y,
                                                       miopenTensorDescriptor_t of_parameters, void* scale, void* bias,
                                                       double factor, void* running_mean, void* running_variance,
                                                       double epsilon, void* mean, void* inverse_deviation) {
    return answer([&] {
        require_plain(alpha, beta);
        require_both_or_neither(running_mean, running_variance);
        require_both_or_neither(mean, inverse_deviation);
        BatchNorm norm(mode, {of_x, of_y}, of_parameters);
        pass_on(cudnnBatchNormalizationForwardTraining(session_of(handle).cudnn, norm.mode, alpha, beta, norm.image, x, norm.image,
                                                       y, norm.parameters, scale, bias, factor, running_mean, running_variance,
                                                       epsilon, mean, inverse_deviation));
    });
}

miopenStatus_t miopenBatchNormalizationBackward(miopenHandle_t handle, miopenBatchNormMode_t mode, const void* alpha,
                                                const void* beta, const void* parameter_alpha, const void* parameter_beta,
                                                miopenTensorDescriptor_t of_x, const void* x, miopenTensorDescriptor_t of_dy,
                                                const void* dy, miopenTensorDescriptor_t of_dx, void* dx,
                                                miopenTensorDescriptor_t of_parameters, const void* scale, void* dscale,
                                                void* dbias, double epsilon, const void* mean, const void* inverse_deviation) {
    return answer([&] {
        require_plain(alpha, beta);
        require_plain(parameter_alpha, parameter_beta);
        require_both_or_neither(mean, inverse_deviation);
        BatchNorm norm(mode, {of_x, of_dy, of_dx}, of_parameters);
        pass_on(cudnnBatchNormalizationBackward(session_of(handle).cudnn, norm.mode, alpha, beta, alpha, beta, norm.image, x,
                                                norm.image, dy, norm.image, dx, norm.parameters, scale, dscale, dbias, epsilon,
                                                mean, inverse_deviation));
    });
}

miopenStatus_t miopenCreateLRNDescriptor(miopenLRNDescriptor_t* out) { return create<Lrn>(out); }
miopenStatus_t miopenDestroyLRNDescriptor(miopenLRNDescriptor_t object) { return destroy<Lrn>(object); }

miopenStatus_t miopenSetLRNDescriptor(miopenLRNDescriptor_t descriptor, miopenLRNMode_t mode, unsigned size, double alpha,
                                      double beta, double k) {
    *static_cast<Lrn*>(descriptor) = {{}, mode, int(size), alpha, beta, k};
    return miopenStatusSuccess;
}

miopenStatus_t miopenLRNForward(miopenHandle_t handle, miopenLRNDescriptor_t descriptor, const void* alpha,
                                miopenTensorDescriptor_t of_x, const void* x, const void* beta, miopenTensorDescriptor_t of_y,
                                void* y, bool is_for_backward, void* workspace) {
    return answer([&] {
        require_plain(alpha, beta);
        require(!is_for_backward || workspace, "a backward pass needs the workspace");
        const Lrn& lrn = *static_cast<Lrn*>(descriptor);
        const Tensor& image = only_f32(of_x);
        require(image.is_like(tensor_of(of_y)) && image.is_nchw() && image.shape.size() == 4, "LRN takes NCHW of rank 4");
        const bool is_within = lrn.mode == miopenLRNWithinChannel;
        if (is_within || lrn.size > CUDNN_LRN_MAX_N || lrn.beta < CUDNN_LRN_MIN_BETA || lrn.k < CUDNN_LRN_MIN_K) {
            const int rows = image.shape[is_within ? 2 : 1], columns = image.shape[3] * (is_within ? 1 : image.shape[2]);
            const int across = is_within ? lrn.size : 1;
            const float factor = lrn.alpha, power = lrn.beta, k = lrn.k;
            return launch(handle, "lrn", image, {&rows, &columns, &lrn.size, &across, &factor, &power, &k, &x, &y});
        }
        Descriptor<cudnnLRNStruct> norm(cudnnCreateLRNDescriptor, cudnnDestroyLRNDescriptor);
        pass_on(cudnnSetLRNDescriptor(norm, lrn.size, lrn.alpha, lrn.beta, lrn.k));
        auto both = image.cudnn();
        pass_on(cudnnLRNCrossChannelForward(session_of(handle).cudnn, norm, CUDNN_LRN_CROSS_CHANNEL_DIM1, alpha, both, x, beta, both, y));
    });
}
