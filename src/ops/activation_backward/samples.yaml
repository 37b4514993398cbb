name: activation_backward-kinds
sweep:
  kind: [relu, leaky_relu, clipped_relu, elu, gelu, gelu_tanh, silu, sigmoid, tanh, softplus, abs]
tensors:
  x: {shape: [1028], fill: {normal: 4}}
  dy: [1028]
steps:
  - activation_backward: {dy: dy, x: x, kind: "{{ kind }}"}
    out: dx
---
name: activation_backward-from-output
sweep:
  form: [{kind: sigmoid, dtype: f16}, {kind: tanh, dtype: bf16}, {kind: elu, dtype: f64}]
  rows: [0, 1, 37]
vars: {dtype: "{{ form.dtype }}"}
tensors: {y: [rows, 13], dy: [rows, 13]}
steps:
  - activation_backward: {dy: dy, y: y, kind: "{{ form.kind }}"}
    out: dx
