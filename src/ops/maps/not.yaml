name: not-sizes
sweep:
  size:
    - {dtype: f32, n: 0}
    - {dtype: f32, n: 1}
    - {dtype: f32, n: 1031}
    - {dtype: f16, n: 4104}
    - {dtype: bf16, n: 37}
    - {dtype: bool, n: 131}
vars: {dtype: "{{ size.dtype }}"}
tensors:
  x: [size.n]
steps:
  - not: {x: x}
    out: y
