name: dropout-sizes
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
  - dropout: {x: x, ratio: 0.3, seed: 7}
    out: [y, mask]
---
name: dropout-layouts
tensors:
  x: {shape: [2, 8, 3, 5], layout: nhwc}
  padded: {shape: [7, 4], strides: [12, 1]}
steps:
  - dropout: {x: x}
    out: y
  - dropout: {x: padded, ratio: 0}
    out: z
