name: pad-sizes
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
  x: [3, size.n]
steps:
  - pad: {x: x, pads: [1, 8, 2, 0]}
    out: zeros
  - pad: {x: x, pads: [-1, 2, 1, 3], value: 5}
    out: fives
---
name: pad-modes
sweep: {mode: [constant, reflect, edge, wrap], layout: [nchw, nhwc]}
tensors:
  x: {shape: [2, 4, 1, 5], layout: "{{ layout }}"}
steps:
  - pad: {x: x, pads: [2, 11, 1, -2], axes: [2, 3], mode: "{{ mode }}"}
    out: y
