name: cast-sizes
sweep:
  size:
    - {dtype: f32, to: f16, n: 0}
    - {dtype: f32, to: f16, n: 1}
    - {dtype: f16, to: u8, n: 4104}
    - {dtype: bf16, to: f64, n: 37}
    - {dtype: i64, to: bf16, n: 1031}
vars: {dtype: "{{ size.dtype }}"}
tensors:
  x: [size.n]
steps:
  - cast: {x: x, out_dtype: "{{ size.to }}"}
    out: y
---
name: cast-extremes
sweep: {to: [f16, f8e4m3, i32, bool]}
tensors:
  x: {shape: [9], values: [.nan, .inf, -1e10, 70000, -2.7, 2.5, 0.5, 0, 1e-3]}
steps:
  - cast: {x: x, out_dtype: "{{ to }}"}
    out: y
---
name: cast-wraps
tensors:
  x: {shape: [5], dtype: i32, values: [200, -200, 256, 7, 0]}
steps:
  - cast: {x: x, out_dtype: i8}
    out: y
