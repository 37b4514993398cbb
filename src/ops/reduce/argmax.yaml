name: argmax-ties
sweep:
  size:
    - {dtype: f32, rows: 0, cols: 7, axis: 1}
    - {dtype: f32, rows: 1, cols: 1, axis: 0}
    - {dtype: f16, rows: 67, cols: 31, axis: 1}
    - {dtype: bf16, rows: 2, cols: 140008, axis: -1}
    - {dtype: i32, rows: 131, cols: 36, axis: 0}
vars: {dtype: "{{ size.dtype }}"}
tensors:
  x: {shape: [size.rows, size.cols], fill: {integers: [-50, 50]}}
steps:
  - argmax: {x: x, axis: size.axis}
    out: first
  - argmax: {x: x, axis: size.axis, select_last_index: true, keepdims: false}
    out: last
---
name: argmax-extremes
tensors:
  x: {shape: [2, 3], values: [.inf, .nan, .nan, -.inf, -.inf, -.inf]}
steps:
  - argmax: {x: x, axis: 1, out_dtype: u8}
    out: first
  - argmax: {x: x, axis: 1, out_dtype: u8, select_last_index: true}
    out: last
