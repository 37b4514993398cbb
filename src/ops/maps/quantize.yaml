name: quantize-sizes
sweep:
  size:
    - {dtype: f32, to: i8, rows: 0, cols: 3}
    - {dtype: f32, to: i8, rows: 1, cols: 1}
    - {dtype: f32, to: i8, rows: 7, cols: 131}
    - {dtype: f16, to: f8e5m2, rows: 3, cols: 1032}
    - {dtype: bf16, to: f8e4m3, rows: 3, cols: 1032}
    - {dtype: bf16, to: f8e4m3fnuz, rows: 5, cols: 37}
vars: {dtype: "{{ size.dtype }}"}
tensors:
  x: [size.rows, size.cols]
  scale: [size.rows, 1]
steps:
  - quantize: {x: x, scale: scale, out_dtype: "{{ size.to }}"}
    out: y
---
name: quantize-saturates
tensors:
  x: {shape: [7], values: [1000, -1000, .inf, 1.2, 3.4, 0, 1e-3]}
steps:
  - quantize: {x: x, scale: 2, out_dtype: u8, zero_point: 127}
    out: bytes
  - quantize: {x: x, scale: 0.5, out_dtype: f8e4m3}
    out: floats
---
name: quantize-ties
description: Every quotient is just under 19 but is 19 in f32, so all of them may round the other way.
tensors:
  x: {shape: [1031], fill: {constant: 1.9}}
steps:
  - quantize: {x: x, scale: 0.1, out_dtype: f8e4m3}
    out: y
