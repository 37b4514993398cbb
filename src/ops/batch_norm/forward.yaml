name: batch_norm-inference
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
  scale: [size.c]
  bias: [size.c]
  mean: [size.c]
  variance: [size.c]
steps:
  - batch_norm: {x: x, scale: scale, bias: bias, mean: mean, variance: variance}
    out: y
---
name: batch_norm-training
sweep:
  size:
    - {dtype: f32, layout: nchw, n: 0, c: 3, h: 5}
    - {dtype: f32, layout: nchw, n: 3, c: 5, h: 23}
    - {dtype: f16, layout: nhwc, n: 2, c: 37, h: 7}
vars: {dtype: "{{ size.dtype }}", layout: "{{ size.layout }}"}
tensors:
  x: {shape: [size.n, size.c, size.h, size.h + 2], fill: {uniform: [-1, 3]}}
  scale: [size.c]
  bias: [size.c]
steps:
  - batch_norm: {x: x, scale: scale, bias: bias, training: true}
    out: [y, mean, inverse_deviation]
---
name: batch_norm-running
description: Each place has its own statistics, whose mean is far above the spread.
tensors:
  x: {shape: [13, 3, 5], fill: {uniform: [100, 100.5]}}
  mean: [3, 5]
  variance: [3, 5]
steps:
  - batch_norm: {x: x, mean: mean, variance: variance, training: true, mode: per_activation, activation: relu}
    out: [y, batch_mean, inverse_deviation, new_mean, new_variance]
