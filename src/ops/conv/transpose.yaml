name: conv_transpose-sizes
description: The last stride leaves outputs that no tap reaches.
sweep:
  size:
    - {dtype: f32, layout: nchw, n: 0, c: 3, k: 5, h: 3, stride: 2}
    - {dtype: f32, layout: nchw, n: 1, c: 1, k: 1, h: 1, stride: 2}
    - {dtype: f16, layout: nchw, n: 2, c: 7, k: 11, h: 5, stride: 1}
    - {dtype: bf16, layout: nhwc, n: 2, c: 5, k: 3, h: 3, stride: 4}
vars: {dtype: "{{ size.dtype }}", layout: "{{ size.layout }}"}
tensors:
  x: [size.n, size.c, size.h, size.h + 2]
  w: [size.c, size.k, 3, 3]
  bias: [size.k]
steps:
  - conv_transpose:
      {x: x, w: w, bias: bias, stride: [size.stride, 1], padding: 1, output_padding: [size.stride - 1, 0]}
    out: y
---
name: conv_transpose-groups
tensors:
  x: [2, 6, 13]
  w: [6, 5, 4]
steps:
  - conv_transpose: {x: x, w: w, groups: 2, stride: 2, auto_pad: same_lower, activation: tanh}
    out: y
