name: layer_norm-sizes
description: Rows for one thread, for a few, for a block, and for several blocks.
sweep:
  size:
    - {dtype: f32, rows: 0, cols: 7}
    - {dtype: f32, rows: 7, cols: 0}
    - {dtype: f32, rows: 1, cols: 1}
    - {dtype: f16, rows: 67, cols: 64}
    - {dtype: f64, rows: 3, cols: 1031}
    - {dtype: bf16, rows: 2, cols: 20008}
vars: {dtype: "{{ size.dtype }}"}
tensors:
  x: {shape: [size.rows, size.cols], fill: {uniform: [-1, 3]}}
  scale: [size.cols]
  bias: [size.cols]
steps:
  - layer_norm: {x: x, scale: scale, bias: bias}
    out: y
---
name: layer_norm-axes
tensors:
  x: {shape: [3, 5, 7], dtype: f16, strides: [90, 1, 11]}
  scale: {shape: [5, 1], dtype: f32}
steps:
  - layer_norm: {x: x, scale: scale, axis: 1, eps: 0.1}
    out: y
---
name: layer_norm-large-mean
tensors:
  x: {shape: [5, 16], fill: {uniform: [100, 100.016]}}
steps:
  - layer_norm: {x: x}
    out: y
---
name: layer_norm-moments
sweep: {cols: [1, 7]}
tensors:
  x: {shape: [3, 5, cols], strides: [8, 30, 1]}
steps:
  - layer_norm: {x: x}
    out: [y, mean, inverse_deviation]
