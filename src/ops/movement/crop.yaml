name: crop-sizes
sweep:
  size:
    - {dtype: f32, n: 0}
    - {dtype: f32, n: 1}
    - {dtype: f32, n: 37}
    - {dtype: f16, n: 24}
    - {dtype: bf16, n: 131}
vars: {dtype: "{{ size.dtype }}"}
tensors:
  x: [2, 3, 7, size.n + 3]
  like: [1, 2, 5, size.n]
steps:
  - crop: {x: x, like: like, offset: 2}
    out: y
  - crop: {x: x, like: like, axis: 1, offset: [1, 0, 3]}
    out: z
