name: gather-sizes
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
  x: [7, size.n]
  rows: [2, 3]
  columns: [size.n]
steps:
  - gather: {x: x, indices: rows}
    out: y
  - gather: {x: x, indices: columns, axis: -1}
    out: z
---
name: gather-extremes
tensors:
  x: {shape: [2, 5, 3, 2], layout: nhwc}
  indices: {shape: [5], dtype: i32, values: [-1, -5, 4, 99, -99]}
steps:
  - gather: {x: x, indices: indices, axis: 1}
    out: y
  - gather: {x: x, indices: 2, axis: 2}
    out: z
