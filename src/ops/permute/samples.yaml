name: permute-matrices
sweep:
  dtype: [f32, f16, bf16]
  size:
    - {rows: 0, cols: 3}
    - {rows: 1, cols: 1}
    - {rows: 3, cols: 37}
    - {rows: 67, cols: 131}
    - {rows: 72, cols: 136}
tensors:
  x: [size.rows, size.cols]
steps:
  - permute: {x: x, axes: [1, 0]}
    out: y
---
name: permute-axes
sweep: {dtype: [f64, u8]}
tensors:
  x: {shape: [2, 16, 3, 48], strides: [4000, 208, 64, 1]}
steps:
  - permute: {x: x, axes: [0, 2, 1, 3]}
    out: heads_first
  - permute: {x: x, axes: [2, -1, 0, 1]}
    out: turned
