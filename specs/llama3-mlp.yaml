# yaml-language-server: $schema=../schemas/spec.schema.json
name: llama3-mlp
description: The gated MLP of Llama 3 8B, from decoding one token to a long prompt
sweep:
  tokens: [1, 8, 64, 512, 2048, 8192]
  dtype: [f16, bf16]
vars: {hidden: 4096, inner: 14336}

# The weights are stored as PyTorch stores them: one row for each output.
tensors:
  x: [tokens, hidden]
  gamma: {shape: [hidden], static: true}
  w_gate: {shape: [inner, hidden], static: true}
  w_up: {shape: [inner, hidden], static: true}
  w_down: {shape: [hidden, inner], static: true}

steps:
  - rms_norm: {x: x, scale: gamma, eps: 1e-5}
    out: normed
  - gemm: {a: normed, b: w_gate, trans_b: true}
    out: gate
  - gemm: {a: normed, b: w_up, trans_b: true}
    out: up
  - activation: {x: gate, kind: silu}
    out: opened
  - mul: {a: opened, b: up}
    out: gated
  - gemm: {a: gated, b: w_down, trans_b: true, c: x, beta: 1}
    out: y

report: {compare: dtype, baseline: f16}
