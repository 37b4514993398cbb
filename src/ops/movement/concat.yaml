name: concat-sizes
sweep:
  size:
    - {dtype: f32, n: 0}
    - {dtype: f32, n: 1}
    - {dtype: f32, n: 37}
    - {dtype: f16, n: 24}
    - {dtype: bf16, n: 131}
    - {dtype: u8, n: 7}
    - {dtype: i64, n: 5}
vars: {dtype: "{{ size.dtype }}"}
tensors:
  a: [3, size.n]
  b: [3, 8]
steps:
  - concat: {inputs: [a, b, a], axis: -1}
    out: wide
  - concat: {inputs: [a, a], axis: 0}
    out: tall
---
name: concat-layouts
tensors:
  a: {shape: [2, 16, 3, 5], layout: nhwc}
  b: [2, 8, 3, 5]
steps:
  - concat: {inputs: [b, a], axis: 1}
    out: y
