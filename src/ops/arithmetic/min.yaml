name: min-sizes
sweep:
  dtype: [f32, f16, bf16, i64]
  rows: [0, 1, 13]
tensors: {a: [rows, 7], b: [7]}
steps:
  - min: {a: a, b: b}
    out: y
---
name: min-nan
vars: {dtype: f32}
tensors:
  a: {shape: [5], values: [.nan, 1, .inf, -.inf, 2]}
  b: {shape: [5], values: [1, .nan, 1, 1, 3]}
steps:
  - min: {a: a, b: b}
    out: y
