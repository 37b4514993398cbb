name: amax-sizes
sweep:
  size:
    - {dtype: f32, n: 0}
    - {dtype: f32, n: 1}
    - {dtype: f16, n: 1031}
    - {dtype: bf16, n: 200008}
vars: {dtype: "{{ size.dtype }}"}
tensors:
  x: {shape: [size.n], fill: {normal: 3}}
steps:
  - amax: {x: x, out_dtype: f32}
    out: y
---
name: amax-rows
tensors:
  x: {shape: [3, 3], values: [1, -5, 2, 0, .nan, 9, -.inf, 1, 2]}
steps:
  - amax: {x: x, axes: [1], keepdims: true}
    out: y
