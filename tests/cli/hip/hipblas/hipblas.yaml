# Steps that hipBLAS must serve.
name: layouts
sweep: {dtype: [f64, f32, f16, bf16], launch: [stream, graph]}
tensors:
  a: {shape: [3, 67, 37], strides: [4000, 41, 1]}
  b: {shape: [3, 37, 13], strides: [700, 1, 40]}
  c: [3, 67, 13]
  matrix: [37, 24]
  row: [1, 37]
steps:
  - {gemm: {a: a, b: b, c: c, alpha: 0.5, beta: -2}, out: batches}
  - {gemm: {a: row, b: matrix}, out: vector}
---
name: types
sweep:
  types:
    - {input: f32, out: f32, compute: tf32}
    - {input: f16, out: f32, compute: f32}
    - {input: bf16, out: f32, compute: f32}
    - {input: i8, out: i32, compute: i32}
vars: {dtype: "{{ types.input }}", compute: "{{ types.compute }}"}
tensors: {a: [96, 64], b: [128, 64]}
steps:
  - {gemm: {a: a, b: b, trans_b: true, out_dtype: "{{ types.out }}"}, out: y}
