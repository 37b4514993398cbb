name: rms_norm-sizes
sweep:
  size:
    - {dtype: f32, rows: 0, cols: 7}
    - {dtype: f32, rows: 1, cols: 1}
    - {dtype: f16, rows: 37, cols: 127}
    - {dtype: bf16, rows: 5, cols: 768}
    - {dtype: f32, rows: 1, cols: 16388}
vars: {dtype: "{{ size.dtype }}"}
tensors:
  x: [size.rows, size.cols]
  scale: [size.cols]
steps:
  - rms_norm: {x: x, scale: scale}
    out: y
---
name: rms_norm-moments
tensors:
  x: {shape: [3, 7], dtype: bf16}
steps:
  - rms_norm: {x: x}
    out: [y, inverse_deviation]
