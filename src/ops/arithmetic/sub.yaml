name: sub-sizes
sweep:
  dtype: [f64, f32, f16, bf16, u8]
  rows: [0, 1, 13]
tensors: {a: [rows, 7], b: [7]}
steps:
  - sub: {a: a, b: b}
    out: y
