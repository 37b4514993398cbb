// Describes convolutions, and takes the gradient of a bias.

#include "conv.hpp"

using namespace nvidia;

miopenStatus_t miopenCreateConvolutionDescriptor(miopenConvolutionDescriptor_t* out) { return create<Convolution>(out); }
miopenStatus_t miopenDestroyConvolutionDescriptor(miopenConvolutionDescriptor_t object) { return destroy<Convolution>(object); }

miopenStatus_t miopenInitConvolutionNdDescriptor(miopenConvolutionDescriptor_t window, int axes, const int* padding,
                                                 const int* strides, const int* dilations, miopenConvolutionMode_t mode) {
    return answer([&] {
        require(mode == miopenConvolution && (axes == 2 || axes == 3), "it is a cross-correlation in 2-D or 3-D");
        // As in MIOpen, this forgets the groups.
        *static_cast<Convolution*>(window) = {{}, {padding, padding + axes}, {strides, strides + axes}, {dilations, dilations + axes}};
    });
}

miopenStatus_t miopenSetConvolutionGroupCount(miopenConvolutionDescriptor_t window, int groups) {
    static_cast<Convolution*>(window)->groups = groups;
    return miopenStatusSuccess;
}

miopenStatus_t miopenSetConvolutionAttribute(miopenConvolutionDescriptor_t, miopenConvolutionAttrib_t attribute, int value) {
    return answer([&] { require(attribute == MIOPEN_CONVOLUTION_ATTRIB_FP16_ALT_IMPL && value == 0, "f16 is left as it is"); });
}

Tensor convolved(const Tensor& x, const Tensor& w, const Convolution& window) {
    const size_t rank = window.padding.size() + 2;
    require(x.shape.size() == rank && w.shape.size() == rank, "the tensors have the window's axes");
    require(x.shape[1] == w.shape[1] * window.groups && w.shape[0] % window.groups == 0, "the channels suit the groups");
    Tensor y = x;
    y.shape[1] = w.shape[0];
    for (size_t axis = 2; axis < rank; axis++) {
        const int extent = (w.shape[axis] - 1) * window.dilations[axis - 2] + 1;
        y.shape[axis] = (x.shape[axis] + 2 * window.padding[axis - 2] - extent) / window.strides[axis - 2] + 1;
    }
    const bool is_nhwc = !x.is_nchw() || !w.is_nchw();
    int step = is_nhwc ? y.shape[1] : 1;
    for (size_t axis = rank - 1; axis >= 2; axis--) y.strides[axis] = step, step *= y.shape[axis];
    y.strides[1] = is_nhwc ? 1 : step;
    y.strides[0] = is_nhwc ? step : step * y.shape[1];
    return y;
}

Problem::Problem(const Tensor& input, const Tensor& filter, const Convolution& given, const Tensor& output)
    : is_f32(input.type == miopenFloat), is_3x3(filter.shape.size() == 4 && filter.shape[2] == 3 && filter.shape[3] == 3),
      x(input.cudnn()), y(output.cudnn()), w(cudnnCreateFilterDescriptor, cudnnDestroyFilterDescriptor),
      window(cudnnCreateConvolutionDescriptor, cudnnDestroyConvolutionDescriptor) {
    const bool is_nchw = input.is_nchw() && filter.is_nchw() && output.is_nchw();
    require(is_nchw || (input.is_nhwc() && filter.is_nhwc() && output.is_nhwc()), "the tensors have one layout");
    require(input.type == filter.type && input.type == output.type, "the tensors have one type");
    require(output.shape == convolved(input, filter, given).shape, "the output has the shape that the window gives");
    pass_on(cudnnSetFilterNdDescriptor(w, filter.cudnn_type(), is_nchw ? CUDNN_TENSOR_NCHW : CUDNN_TENSOR_NHWC,
                                       filter.shape.size(), filter.shape.data()));
    pass_on(cudnnSetConvolutionNdDescriptor(window, given.padding.size(), given.padding.data(), given.strides.data(),
                                            given.dilations.data(), CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT));
    pass_on(cudnnSetConvolutionGroupCount(window, given.groups));
    pass_on(cudnnSetConvolutionMathType(window, is_f32 ? CUDNN_FMA_MATH : CUDNN_TENSOR_OP_MATH));
    key = {input.type, is_nchw};
    for (auto* list : {&input.shape, &filter.shape, &given.padding, &given.strides, &given.dilations}) {
        key.insert(key.end(), list->begin(), list->end());
    }
}

miopenStatus_t miopenConvolutionBackwardBias(miopenHandle_t handle, const void* alpha, miopenTensorDescriptor_t of_dy,
                                             const void* dy, const void* beta, miopenTensorDescriptor_t of_db, void* db) {
    return answer([&] {
        require_plain(alpha, beta);
        const Tensor &image = f16_or_f32(of_dy), &sums = tensor_of(of_db);
        require(image.is_nchw(), "the places of a channel lie together");
        require(sums.type == image.type && sums.elements() == size_t(image.shape[1]), "there is one sum for each channel");
        pass_on(cudnnConvolutionBackwardBias(session_of(handle).cudnn, alpha, image.cudnn(), dy, beta, sums.cudnn(), db));
    });
}
