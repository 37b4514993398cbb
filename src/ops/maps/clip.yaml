name: clip-sizes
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
  - clip: {x: x, min: -0.3, max: 0.7}
    out: y
---
name: clip-bounds
tensors:
  x: {shape: [7, 5], dtype: i32}
  low: {shape: [7, 1], dtype: i32}
  odd: {shape: [3], values: [.nan, -.inf, 5]}
steps:
  - clip: {x: x, min: low}
    out: raised
  - clip: {x: x, max: 3}
    out: lowered
  - clip: {x: odd, min: 2, max: 1}
    out: crossed
