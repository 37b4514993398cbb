name: reshape-sizes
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
  x: [size.n, 6]
  padded: {shape: [size.n, 6], strides: [7, 1]}
steps:
  - reshape: {x: x, shape: [0, 2, 3]}
    out: view
  - reshape: {x: view, shape: [-1]}
    out: flat
  - reshape: {x: padded, shape: [2, -1]}
    out: copied
---
name: reshape-in-a-sequence
tensors:
  x: {shape: [2, 3, 2, 5], layout: nhwc}
steps:
  - reshape: {x: x, shape: [6, 10]}
    out: y
  - add: {a: y, b: y}
    out: y
  - reshape: {x: y, shape: [10, 6]}
    out: view
  - add: {a: y, b: y}
    out: y
  - add: {a: y, b: y}
    out: y
  - add: {a: view, b: view}
    out: z
