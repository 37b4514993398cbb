# Products of sizes that every BLAS library takes, in each type.
name: plain-products
sweep:
  form:
    - {a: f64, b: f64, out: f64, compute: f64}
    - {a: f32, b: f32, out: f32, compute: f32}
    - {a: f32, b: f32, out: f32, compute: tf32}
    - {a: f16, b: f16, out: f16, compute: f32}
    - {a: bf16, b: bf16, out: bf16, compute: f32}
    - {a: f8e4m3, b: f8e4m3, out: bf16, compute: f32}
    - {a: f8e5m2, b: f8e4m3, out: bf16, compute: f32}
    - {a: i8, b: i8, out: i32, compute: i32}
vars: {compute: "{{ form.compute }}"}
tensors:
  a: {shape: [96, 64], dtype: "{{ form.a }}"}
  b: {shape: [128, 64], dtype: "{{ form.b }}"}
  batch_a: {shape: [3, 96, 64], dtype: "{{ form.a }}", strides: [8192, 80, 1]}
  batch_b: {shape: [3, 128, 64], dtype: "{{ form.b }}", strides: [16384, 96, 1]}
steps:
  - gemm: {a: a, b: b, trans_b: true, out_dtype: "{{ form.out }}"}
    out: y
  - gemm: {a: batch_a, b: batch_b, trans_b: true, out_dtype: "{{ form.out }}"}
    out: batches_with_leading_dimensions
---
name: matrix-vector
sweep: {dtype: [f64, f32]}
tensors: {a: [67, 131], column: [131, 1], row: [1, 67]}
steps:
  - {gemm: {a: a, b: column}, out: y}
  - {gemm: {a: row, b: a}, out: z}
---
name: groups
sweep: {dtype: [f64, f32, f16, bf16]}
tensors: {a: [200, 64], b: [4, 48, 64]}
steps:
  - grouped_gemm: {a: a, b: b, trans_b: true, sizes: [1, 0, 132, 67]}
    out: y
