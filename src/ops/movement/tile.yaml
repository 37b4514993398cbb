name: tile-sizes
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
  x: [2, 1, size.n]
steps:
  - tile: {x: x, repeats: [2, 3, 5]}
    out: y
  - tile: {x: x, repeats: [1, 0, 1]}
    out: nothing
