# Quantised products for oneDNN 3.11 and later.
name: weights
description: Packed along n and along k, with groups, lines and one zero point.
sweep: {weights: [u4, i4, i8], fixed: [true, false]}
tensors:
  x: [2, 5, 96]
  w: {shape: [96, 38], dtype: "{{ weights }}", static: fixed}
  scales: {shape: [3, 38], static: fixed}
  zeros: {shape: [3, 38], dtype: "{{ weights }}", static: fixed}
  turned: {shape: [37, 96], dtype: "{{ weights }}", static: fixed}
  its_scales: {shape: [37, 2], static: fixed}
  its_zeros: {shape: [37, 2], dtype: i8, static: fixed}
  row: [38]
  zero: {shape: [], dtype: i32}
steps:
  - {out: grouped, gemm: {a: x, b: w, scale_b: scales, zero_b: zeros, block_b: [32, 1], bias: row, activation: relu}}
  - {out: along_k, gemm: {a: x, b: turned, trans_b: true, scale_b: its_scales, zero_b: its_zeros, block_b: [1, 48]}}
  - {out: lines, gemm: {a: x, b: w, scale_b: row, zero_b: zero}}
  - {out: bare, gemm: {a: x, b: w}}
---
name: integer factors
sweep: {weights: [u4, i8]}
tensors:
  x: {shape: [7, 96], dtype: u8}
  w: {shape: [96, 38], dtype: "{{ weights }}"}
  of_x: [7, 3]
  of_w: [3, 38]
steps:
  - {out: y, gemm: {a: x, b: w, scale_a: of_x, block_a: [1, 32], scale_b: of_w, block_b: [32, 1]}}
---
name: newer processors
sweep:
  types:
    - {x: bf16, w: u4, scales: bf16}
    - {x: f16, w: i8, scales: f16}
    - {x: f8e4m3, w: f8e4m3, scales: f8e8m0}
    - {x: bf16, w: f8e4m3, scales: f32}
    - {x: f32, w: f4e2m1, scales: f32}
tensors:
  x: {shape: [7, 96], dtype: "{{ types.x }}"}
  w: {shape: [38, 96], dtype: "{{ types.w }}", static: true}
  scales: {shape: [38, 3], dtype: "{{ types.scales }}", static: true}
steps:
  - {out: y, gemm: {a: x, b: w, trans_b: true, scale_b: scales, block_b: [1, 32], out_dtype: f32}}
---
name: misread
description: Types that it would accept, and get wrong.
sweep: {types: [{scales: f8e8m0, zeros: i8}, {scales: f32, zeros: i4}, {scales: f32, zeros: i32}]}
tensors:
  x: [5, 96]
  w: {shape: [96, 6], dtype: i8}
  scales: {shape: [3, 6], dtype: "{{ types.scales }}"}
  zeros: {shape: [3, 6], dtype: "{{ types.zeros }}"}
steps:
  - {out: y, gemm: {a: x, b: w, scale_b: scales, zero_b: zeros, block_b: [32, 1]}}
