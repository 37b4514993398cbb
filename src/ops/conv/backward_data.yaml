name: conv_backward_data-sizes
sweep:
  size:
    - {dtype: f32, layout: nchw, n: 0, c: 3, k: 5, h: 3, groups: 1}
    - {dtype: f32, layout: nchw, n: 1, c: 1, k: 1, h: 1, groups: 1}
    - {dtype: f32, layout: nchw, n: 2, c: 7, k: 11, h: 13, groups: 1}
    - {dtype: f16, layout: nhwc, n: 2, c: 16, k: 24, h: 7, groups: 2}
    - {dtype: bf16, layout: nchw, n: 2, c: 5, k: 5, h: 7, groups: 5}
vars: {dtype: "{{ size.dtype }}", layout: "{{ size.layout }}"}
tensors:
  dy: [size.n, size.k, "cdiv(size.h, 2)", size.h]
  w: [size.k, size.c // size.groups, 3, 3]
steps:
  - conv_backward_data:
      {dy: dy, w: w, x_shape: [size.n, size.c, size.h, size.h], stride: [2, 1], padding: 1, groups: size.groups}
    out: dx
---
name: conv_backward_data-3d
description: A stride and a dilation with a common factor, and inputs that no window reaches.
tensors:
  dy: [2, 3, 2, 3, 4]
  w: [3, 2, 3, 2, 1]
steps:
  - conv_backward_data:
      {dy: dy, w: w, x_shape: [2, 2, 11, 7, 4], stride: [4, 2, 1], dilation: [2, 3, 1], padding: [0, [2, 0], 0]}
    out: dx
