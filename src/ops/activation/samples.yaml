name: activation-kinds
sweep:
  kind: [relu, leaky_relu, clipped_relu, elu, gelu, gelu_tanh, silu, sigmoid, tanh, softplus, abs, identity]
tensors:
  x: {shape: [2052], fill: {normal: 3}}
  extremes: {shape: [8], values: [.nan, 0, 1e-20, -1e-20, 20, -20, 200, -200]}
steps:
  - activation: {x: x, kind: "{{ kind }}"}
    out: y
  - activation: {x: extremes, kind: "{{ kind }}", alpha: 1.5}
    out: z
---
name: activation-sizes
sweep:
  dtype: [f64, f16, bf16]
  rows: [0, 1, 37]
tensors:
  x: {shape: [rows, 13], strides: [31, 2]}
steps:
  - activation: {x: x, kind: gelu}
    out: y
---
name: activation-integers
tensors:
  x: {shape: [3], dtype: i8, values: [-128, -5, 7]}
steps:
  - activation: {x: x, kind: abs}
    out: y
