name: split-sizes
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
  x: [3, size.n + 8]
steps:
  - split: {x: x, axis: 1, sizes: [size.n, 8]}
    out: [a, b]
  - split: {x: x, parts: 2}
    out: [c, d]
