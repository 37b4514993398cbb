name: reduce-sizes
description: Terms for one thread, for a few and for several blocks, along and across the memory.
sweep:
  size:
    - {dtype: f32, kind: sum, rows: 0, cols: 7, axis: 1}
    - {dtype: f32, kind: mean, rows: 7, cols: 0, axis: 1}
    - {dtype: f32, kind: min, rows: 7, cols: 0, axis: 1}
    - {dtype: f32, kind: sum, rows: 1, cols: 1, axis: 0}
    - {dtype: f16, kind: mean, rows: 67, cols: 31, axis: 1}
    - {dtype: bf16, kind: sum, rows: 3, cols: 40008, axis: -1}
    - {dtype: f32, kind: max, rows: 131, cols: 36, axis: 0}
    - {dtype: i8, kind: sum, rows: 5, cols: 131, axis: 1}
    - {dtype: i32, kind: mean, rows: 3, cols: 7, axis: 0}
    - {dtype: bool, kind: max, rows: 5, cols: 3, axis: 1}
vars: {dtype: "{{ size.dtype }}"}
tensors:
  x: [size.rows, size.cols]
steps:
  - reduce: {x: x, kind: "{{ size.kind }}", axes: [size.axis]}
    out: y
---
name: reduce-axes
tensors:
  x: {shape: [5, 7, 3, 2], dtype: f64, strides: [100, 9, 3, 1]}
  odd: {shape: [2, 3], values: [1, .nan, -2, .inf, 5, 7]}
steps:
  - reduce: {x: x, kind: mean, axes: [-1, 0], keepdims: false}
    out: some
  - reduce: {x: x, kind: sum, axes: [1, 3]}
    out: others
  - reduce: {x: odd, kind: min, axes: [1]}
    out: least
  - reduce: {x: odd, kind: sum, axes: []}
    out: same
