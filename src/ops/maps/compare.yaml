name: compare-sizes
sweep:
  size:
    - {dtype: f32, n: 0}
    - {dtype: f32, n: 1}
    - {dtype: f32, n: 1031}
    - {dtype: f16, n: 4104}
    - {dtype: bf16, n: 37}
    - {dtype: i64, n: 13}
vars: {dtype: "{{ size.dtype }}"}
tensors:
  a: [size.n]
  b: [size.n]
steps:
  - compare: {a: a, b: b, mode: less}
    out: y
---
name: compare-modes
sweep: {mode: [less, greater, less_or_equal, greater_or_equal, equal, not_equal]}
tensors:
  a: {shape: [5, 1], values: [.nan, -1, 0, 1, .inf]}
  b: {shape: [5], values: [.nan, -1, -0.0, 1, .inf]}
steps:
  - compare: {a: a, b: b, mode: "{{ mode }}"}
    out: y
