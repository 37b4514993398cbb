name: add-sizes
sweep:
  dtype: [f32, f16, bf16]
  size: [0, 1, 1031, 4104]
tensors: {a: [size], b: [size]}
steps:
  - add: {a: a, b: b}
    out: y
---
name: add-broadcasts
sweep: {layout: [nchw, nhwc]}
vars: {dtype: f16}
tensors:
  x: {shape: [2, 8, 3, 8], layout: "{{ layout }}"}
  bias: [8, 1, 1]
  padded: {shape: [3, 1, 7], strides: [29, 1, 3]}
  column: [5, 1]
steps:
  - add: {a: bias, b: x}
    out: biased
  - add: {a: padded, b: column}
    out: outer
---
name: add-wraps
tensors:
  a: {shape: [64], dtype: i8, fill: {integers: [-128, 127]}}
steps:
  - add: {a: a, b: 100}
    out: y
