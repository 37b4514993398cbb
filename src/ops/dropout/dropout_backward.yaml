name: dropout-backward-sizes
sweep:
  size:
    - {dtype: f32, n: 0}
    - {dtype: f32, n: 1}
    - {dtype: f32, n: 1031}
    - {dtype: f16, n: 4104}
    - {dtype: bf16, n: 37}
vars: {dtype: "{{ size.dtype }}"}
tensors:
  dy: [size.n]
  mask: [size.n]
steps:
  - dropout_backward: {dy: dy, mask: mask, ratio: 0.3}
    out: dx
