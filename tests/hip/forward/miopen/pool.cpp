// Pooling. MIOpen takes a maximum's gradient from indices in the workspace, and never from x and y.
// cuDNN has no indices, so the forward pass is remembered under its workspace instead.

#include "forward.hpp"

using namespace nvidia;

namespace {

struct Pooling : miopenPoolingDescriptor {
    miopenPoolingMode_t mode;
    std::vector<int> sizes, padding, strides;
    size_t index_bytes = 1;
    miopenPoolingWorkspaceIndexMode_t index_mode = miopenPoolingWorkspaceIndexMask;

    size_t bytes_of_indices(const Tensor& y) const { return mode == miopenPoolingMax ? y.elements() * index_bytes : 0; }

    void require_range_of_indices(const Tensor& x) const {
        double places = 1;
        for (size_t axis = 0; axis < sizes.size(); axis++) {
            places *= index_mode == miopenPoolingWorkspaceIndexMask ? sizes[axis] : x.shape[axis + 2];
        }
        require(places < std::ldexp(1.0, 8 * index_bytes) - 1, "the index type holds every place");
        require(sizes.size() == 2 || index_mode == miopenPoolingWorkspaceIndexImage, "3-D indices count within the image");
    }

    Descriptor<cudnnPoolingStruct> between(const Tensor& x, const Tensor& y) const {
        require(x.shape.size() == sizes.size() + 2 && x.type == y.type, "the images suit the window");
        std::vector<int> shape = x.shape;
        for (size_t axis = 0; axis < sizes.size(); axis++) {
            shape[axis + 2] = (shape[axis + 2] + 2 * padding[axis] - sizes[axis]) / strides[axis] + 1;
        }
        require(y.shape == shape, "the output's sizes are rounded down");
        cudnnPoolingMode_t kind = mode == miopenPoolingMax       ? CUDNN_POOLING_MAX_DETERMINISTIC
                                  : mode == miopenPoolingAverage ? CUDNN_POOLING_AVERAGE_COUNT_EXCLUDE_PADDING
                                                                 : CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING;
        Descriptor<cudnnPoolingStruct> window(cudnnCreatePoolingDescriptor, cudnnDestroyPoolingDescriptor);
        pass_on(cudnnSetPoolingNdDescriptor(window, kind, CUDNN_PROPAGATE_NAN, sizes.size(), sizes.data(), padding.data(), strides.data()));
        return window;
    }
};

Pooling& pooling_of(miopenPoolingDescriptor_t descriptor) { return *static_cast<Pooling*>(descriptor); }

} // namespace

miopenStatus_t miopenCreatePoolingDescriptor(miopenPoolingDescriptor_t* out) { return create<Pooling>(out); }
miopenStatus_t miopenDestroyPoolingDescriptor(miopenPoolingDescriptor_t object) { return destroy<Pooling>(object); }

miopenStatus_t miopenSetNdPoolingDescriptor(miopenPoolingDescriptor_t descriptor, miopenPoolingMode_t mode, int axes,
                                            const int* sizes, const int* padding, const int* strides) {
    // As in MIOpen, this forgets what was set about the indices.
    pooling_of(descriptor) = {{}, mode, {sizes, sizes + axes}, {padding, padding + axes}, {strides, strides + axes}};
    return miopenStatusSuccess;
}

miopenStatus_t miopenSetPoolingIndexType(miopenPoolingDescriptor_t descriptor, miopenIndexType_t type) {
    pooling_of(descriptor).index_bytes = size_t(1) << type;
    return miopenStatusSuccess;
}

miopenStatus_t miopenSetPoolingWorkSpaceIndexMode(miopenPoolingDescriptor_t descriptor, miopenPoolingWorkspaceIndexMode_t mode) {
    pooling_of(descriptor).index_mode = mode;
    return miopenStatusSuccess;
}

// As in MIOpen, the copy of an NHWC input is taken to be twice the output, which is often too little.
miopenStatus_t miopenPoolingGetWorkSpaceSizeV2(miopenPoolingDescriptor_t descriptor, miopenTensorDescriptor_t of_y, size_t* bytes) {
    const Tensor& y = tensor_of(of_y);
    *bytes = pooling_of(descriptor).bytes_of_indices(y) + (y.is_nchw() ? 0 : 3 * y.bytes());
    return miopenStatusSuccess;
}

miopenStatus_t miopenPoolingForward(miopenHandle_t handle, miopenPoolingDescriptor_t descriptor, const void* alpha,
                                    miopenTensorDescriptor_t of_x, const void* x, const void* beta, miopenTensorDescriptor_t of_y,
                                    void* y, bool is_for_backward, void* workspace, size_t workspace_bytes) {
    return answer([&] {
        require_plain(alpha, beta);
        const Pooling& pooling = pooling_of(descriptor);
        const Tensor &input = f16_or_f32(of_x), &output = tensor_of(of_y);
        const size_t indices = is_for_backward ? pooling.bytes_of_indices(output) : 0;
        const size_t needed = indices + (input.is_nchw() ? 0 : input.bytes() + output.bytes());
        require(needed == 0 || (workspace && workspace_bytes >= needed), "the workspace holds the indices and the copies");
        if (indices > 0) {
            pooling.require_range_of_indices(input);
            require(y < workspace || y >= static_cast<char*>(workspace) + needed, "the output lies outside the workspace");
            session_of(handle).pooled[workspace] = {x, y};
        }
        pass_on(cudnnPoolingForward(session_of(handle).cudnn, pooling.between(input, output), alpha, input.cudnn(), x, beta,
                                    output.cudnn(), y));
    });
}

miopenStatus_t miopenPoolingBackward(miopenHandle_t handle, miopenPoolingDescriptor_t descriptor, const void* alpha,
                                     miopenTensorDescriptor_t of_y, const void* y, miopenTensorDescriptor_t of_dy, const void* dy,
                                     miopenTensorDescriptor_t of_x, const void* x, const void* beta,
                                     miopenTensorDescriptor_t of_dx, void* dx, void* workspace) {
    return answer([&] {
        require_plain(alpha, beta);
        Session& session = session_of(handle);
        const Pooling& pooling = pooling_of(descriptor);
        const Tensor &input = f16_or_f32(of_x), &output = tensor_of(of_y);
        require(input.is_like(tensor_of(of_dx)) && output.is_like(tensor_of(of_dy)), "each gradient is like its tensor");
        if (pooling.mode == miopenPoolingMax) {
            for (size_t axis = 0; axis < pooling.sizes.size(); axis++) {
                if (pooling.sizes[axis] > pooling.strides[axis]) only_f32(of_x);
            }
            auto forward = session.pooled.extract(workspace);
            require(!forward.empty(), "a forward pass left its indices in the workspace");
            x = forward.mapped().first, y = forward.mapped().second;
        }
        auto large = input.cudnn(), small = output.cudnn();
        pass_on(cudnnPoolingBackward(session.cudnn, pooling.between(input, output), alpha, small, y, small, dy, large, x, beta, large, dx));
    });
}
