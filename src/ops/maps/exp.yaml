name: exp-sizes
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
  - exp: {x: x}
    out: y
---
name: exp-extremes
tensors:
  x: {shape: [7], values: [.nan, .inf, -.inf, 0, 80, -80, 100]}
steps:
  - exp: {x: x}
    out: y
