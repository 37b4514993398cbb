name: mul-sizes
sweep:
  dtype: [f32, f16, bf16, i16]
  rows: [0, 1, 13]
tensors: {a: [rows, 7], b: [7]}
steps:
  - mul: {a: a, b: b}
    out: y
---
name: mul-saturates
description: Products from below the smallest value of the type to above its largest.
sweep: {dtype: [f8e4m3, f8e5m2]}
tensors:
  a: {shape: [1024], fill: {normal: 2}}
  b: {shape: [3, 1], values: [0.01, 1.25, 384]}
steps:
  - mul: {a: a, b: b}
    out: y
