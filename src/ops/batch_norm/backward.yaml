name: batch_norm_backward-sizes
sweep:
  size:
    - {dtype: f32, layout: nchw, n: 0, c: 3, h: 5}
    - {dtype: f32, layout: nchw, n: 1, c: 1, h: 1}
    - {dtype: f32, layout: nchw, n: 3, c: 5, h: 23}
    - {dtype: f16, layout: nhwc, n: 2, c: 37, h: 7}
    - {dtype: bf16, layout: nchw, n: 2, c: 7, h: 11}
vars: {dtype: "{{ size.dtype }}", layout: "{{ size.layout }}"}
tensors:
  x: {shape: [size.n, size.c, size.h, size.h + 2], fill: {uniform: [-1, 3]}}
  dy: [size.n, size.c, size.h, size.h + 2]
  scale: [size.c]
  mean: [size.c]
  inverse: [size.c]
steps:
  - batch_norm_backward: {x: x, dy: dy, scale: scale, mean: mean, inverse_deviation: inverse}
    out: [dx, dscale, dbias]
---
name: batch_norm_backward-unsaved
tensors: {x: [13, 3, 5], dy: [13, 3, 5]}
steps:
  - batch_norm_backward: {x: x, dy: dy, mode: per_activation}
    out: dx
