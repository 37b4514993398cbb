name: matrix_transform-sizes
sweep:
  dtype: [f32, f16, bf16, i8]
  m: [0, 1, 37]
tensors: {a: [2, m, 13], b: [13, m]}
steps:
  - matrix_transform: {a: a, b: b, trans_b: true, alpha: 0.7, beta: -12}
    out: y
---
name: matrix_transform-order
tensors: {a: [67, 131]}
steps:
  - matrix_transform: {a: a, out_strides: [1, 70]}
    out: column_major
  - matrix_transform: {a: a, trans_a: true, alpha: 300, out_dtype: f8e4m3fnuz}
    out: narrow
