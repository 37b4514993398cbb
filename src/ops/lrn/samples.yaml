name: lrn-across
sweep:
  size:
    - {dtype: f32, layout: nchw, n: 0, c: 3, h: 5}
    - {dtype: f32, layout: nchw, n: 1, c: 1, h: 1}
    - {dtype: f32, layout: nchw, n: 3, c: 5, h: 23}
    - {dtype: f16, layout: nhwc, n: 2, c: 37, h: 7}
    - {dtype: bf16, layout: nchw, n: 2, c: 7, h: 11}
vars: {dtype: "{{ size.dtype }}", layout: "{{ size.layout }}"}
tensors:
  x: [size.n, size.c, size.h, size.h + 2]
steps:
  - lrn: {x: x, size: 5, alpha: 2}
    out: y
---
name: lrn-even
description: An even size, in both regions, on an image with gaps.
sweep:
  region: [across_channels, within_channel]
tensors:
  x: {shape: [2, 7, 5, 6], strides: [400, 50, 8, 1]}
steps:
  - lrn: {x: x, size: 4, alpha: 3, beta: 0.6, bias: 0.5, region: "{{ region }}"}
    out: y
