name: softmax-sizes
description: Rows for one thread, for a few, for a block, and for several blocks.
sweep:
  size:
    - {dtype: f32, rows: 0, cols: 7}
    - {dtype: f32, rows: 7, cols: 0}
    - {dtype: f32, rows: 1, cols: 1}
    - {dtype: f16, rows: 67, cols: 31}
    - {dtype: bf16, rows: 3, cols: 4088}
    - {dtype: f32, rows: 2, cols: 20011}
vars: {dtype: "{{ size.dtype }}"}
tensors:
  x: {shape: [size.rows, size.cols], fill: {normal: 3}}
steps:
  - softmax: {x: x}
    out: y
---
name: softmax-axes
sweep: {axis: [0, 1]}
tensors:
  x: {shape: [5, 7, 3], dtype: f64, strides: [50, 7, 2]}
steps:
  - softmax: {x: x, axis: axis, log: true}
    out: y
---
name: softmax-extremes
tensors:
  x: {shape: [2, 3], values: [1000, 999, -.inf, -1000, -1001, -1200]}
steps:
  - softmax: {x: x}
    out: y
