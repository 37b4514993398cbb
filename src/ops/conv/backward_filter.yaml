name: conv_backward_filter-sizes
description: An empty batch gives zeros. The longer sums are cut into slices.
sweep:
  size:
    - {dtype: f32, layout: nchw, n: 0, c: 3, k: 5, h: 3, groups: 1}
    - {dtype: f32, layout: nchw, n: 1, c: 1, k: 1, h: 1, groups: 1}
    - {dtype: f32, layout: nchw, n: 3, c: 7, k: 11, h: 29, groups: 1}
    - {dtype: f16, layout: nhwc, n: 2, c: 16, k: 24, h: 7, groups: 2}
    - {dtype: bf16, layout: nhwc, n: 3, c: 5, k: 5, h: 13, groups: 5}
vars: {dtype: "{{ size.dtype }}", layout: "{{ size.layout }}"}
tensors:
  x: [size.n, size.c, size.h, size.h]
  dy: [size.n, size.k, "cdiv(size.h, 2)", size.h]
steps:
  - conv_backward_filter:
      {x: x, dy: dy, w_shape: [size.k, size.c // size.groups, 3, 3], stride: [2, 1], padding: 1, groups: size.groups}
    out: dw
---
name: conv_backward_filter-1d
tensors:
  x: [2, 6, 20]
  dy: [2, 9, 16]
steps:
  - conv_backward_filter: {x: x, dy: dy, w_shape: [9, 6, 2], dilation: 4}
    out: dw
