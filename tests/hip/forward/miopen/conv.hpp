// A convolution between three tensors, in cuDNN's terms.

#pragma once

#include "forward.hpp"

struct Convolution : miopenConvolutionDescriptor {
    std::vector<int> padding, strides, dilations;
    int groups = 1;
};

struct Problem {
    Problem(const Tensor& x, const Tensor& w, const Convolution& window, const Tensor& y);

    // Tells problems apart.
    std::vector<int> key;
    bool is_f32, is_3x3;
    Descriptor<nvidia::cudnnTensorStruct> x, y;
    Descriptor<nvidia::cudnnFilterStruct> w;
    Descriptor<nvidia::cudnnConvolutionStruct> window;
};

// The output of a forward pass, in the layout of `x`.
Tensor convolved(const Tensor& x, const Tensor& w, const Convolution& window);
