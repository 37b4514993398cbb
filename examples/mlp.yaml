# yaml-language-server: $schema=../schemas/spec.schema.json
name: mlp
description: A transformer's MLP block in two types
sweep:
  model:
    - {name: gpt2, hidden: 768}
    - {name: gpt2-medium, hidden: 1024}
  tokens: [16, 256]
  dtype: [f32, bf16]
vars:
  hidden: "{{ model.hidden }}"

tensors:
  x: [tokens, hidden]
  gamma: [hidden]
  w_up: [hidden, 4 * hidden]
  b_up: [4 * hidden]
  w_down: [4 * hidden, hidden]

steps:
  - rms_norm: {x: x, scale: gamma, eps: 1e-5}
    out: normed
  - gemm: {a: normed, b: w_up, bias: b_up, activation: gelu_tanh}
    out: up
  - gemm: {a: up, b: w_down, c: x, beta: 1}
    out: y

report: {compare: dtype, baseline: f32}
