# Products that hipBLASLt must serve in a GPU's own 8-bit floats: `encoding` is added to their names.
name: f8
sweep: {left: [f8e4m3, f8e5m2], k: [64, 4096, 37]}
vars: {encoding: "", dtype: "f8e4m3{{ encoding }}"}
tensors:
  a: {shape: [96, k], dtype: "{{ left }}{{ encoding }}"}
  b: [128, k]
  turned: [k, 128]
  half: {shape: [k, 128], dtype: f16}
  bias: {shape: [128], dtype: f16}
  rows: {shape: [96], dtype: f32}
  columns: {shape: [128], dtype: f32}
steps:
  - gemm: {a: a, b: b, trans_b: true, scale_a: 0.5, scale_b: 3, out_dtype: bf16}
    out: scaled
  - gemm: {a: a, b: b, trans_b: true, scale_a: rows, scale_b: columns, out_dtype: bf16}
    out: scaled_by_line
  - gemm: {a: a, b: turned, bias: bias, activation: relu, out_dtype: f16}
    out: biased
  - gemm: {a: a, b: b, trans_b: true, scale_out: 16, out_dtype: "{{ dtype }}", extras: [amax]}
    out: [narrow, amax]
  - gemm: {a: a, b: half, out_dtype: f16}
    out: mixed
