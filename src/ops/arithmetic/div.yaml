name: div-sizes
sweep:
  dtype: [f32, f16, bf16]
  rows: [0, 1, 13]
tensors: {a: [rows, 7], b: [rows, 1]}
steps:
  - div: {a: a, b: b}
    out: y
---
name: div-broadcasts
description: A divisor for each channel, and one for each image.
tensors: {a: [4, 8, 15], channels: [8, 1], images: [4, 1, 1]}
steps:
  - div: {a: a, b: channels}
    out: y
  - div: {a: a, b: images}
    out: z
---
name: div-integers
vars: {dtype: i32}
tensors:
  a: {shape: [5], values: [7, -7, 7, -2147483648, 0]}
  b: {shape: [5], values: [2, 2, 0, -1, 3]}
steps:
  - div: {a: a, b: b}
    out: y
