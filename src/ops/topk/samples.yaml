name: topk-ties
sweep:
  size:
    - {dtype: f32, rows: 0, cols: 7, k: 2, axis: 1}
    - {dtype: f32, rows: 3, cols: 7, k: 0, axis: 1}
    - {dtype: f32, rows: 1, cols: 1, k: 1, axis: 0}
    - {dtype: f16, rows: 131, cols: 3, k: 131, axis: 0}
    - {dtype: bf16, rows: 2, cols: 70001, k: 7, axis: -1}
    - {dtype: i32, rows: 5, cols: 67, k: 11, axis: 1}
vars: {dtype: "{{ size.dtype }}"}
tensors:
  x: {shape: [size.rows, size.cols], fill: {integers: [-100, 100]}}
steps:
  - topk: {x: x, k: size.k, axis: size.axis}
    out: [top, at]
  - topk: {x: x, k: size.k, axis: size.axis, largest: false}
    out: [bottom, where]
---
name: topk-extremes
tensors:
  x: {shape: [6], values: [1, .nan, -.inf, .inf, .nan, 1]}
steps:
  - topk: {x: x, k: 6}
    out: [top, at]
  - topk: {x: x, k: 5, largest: false}
    out: [bottom, where]
