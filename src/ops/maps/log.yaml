name: log-sizes
sweep:
  size:
    - {dtype: f32, n: 0}
    - {dtype: f32, n: 1}
    - {dtype: f32, n: 1031}
    - {dtype: f16, n: 4104}
    - {dtype: bf16, n: 37}
vars: {dtype: "{{ size.dtype }}"}
tensors:
  x: [size.n]
steps:
  - log: {x: x}
    out: y
---
name: log-extremes
tensors:
  x: {shape: [7], values: [.nan, .inf, -1, 0, 1, 1.0001, 1e-30]}
steps:
  - log: {x: x}
    out: y
