# yaml-language-server: $schema=../schemas/spec.schema.json
name: bert
description: >-
  The encoder of BERT-base as one sequence, for inference; its layers share their seeded weights.
  BERT-large is `--set layers=24 --set heads=16`.
sweep:
  batch: [1, 8]
vars:
  sequence: 128
  layers: 12
  heads: 12
  head_size: 64
  dtype: f32
  hidden: "{{ heads * head_size }}"
  tokens: "{{ batch * sequence }}"
  by_head: "{{ [batch, sequence, heads, head_size] }}"

# GELU has the tanh form of BERT's own code, which the libraries fuse.
# The weights are stored as PyTorch stores them: one row for each output.
tensors:
  x: [tokens, hidden]
  w_q: &square {shape: [hidden, hidden], static: true}
  w_k: *square
  w_v: *square
  w_out: *square
  w_up: {shape: [4 * hidden, hidden], static: true}
  w_down: {shape: [hidden, 4 * hidden], static: true}
  b_up: {shape: [4 * hidden], static: true}
  bias: &row {shape: [hidden], static: true}
  gamma: *row
  beta: *row

steps:
  - repeat: layers
    steps:
      - {out: q, gemm: {a: x, b: w_q, trans_b: true, bias: bias}}
      - {out: k, gemm: {a: x, b: w_k, trans_b: true, bias: bias}}
      - {out: v, gemm: {a: x, b: w_v, trans_b: true, bias: bias}}
      - {out: q_heads, reshape: {x: q, shape: by_head}}
      - {out: k_heads, reshape: {x: k, shape: by_head}}
      - {out: v_heads, reshape: {x: v, shape: by_head}}
      - {out: attended, attention: {q: q_heads, k: k_heads, v: v_heads, order: bshd}}
      - {out: joined, reshape: {x: attended, shape: [tokens, hidden]}}
      - {out: mixed, gemm: {a: joined, b: w_out, trans_b: true, bias: bias, c: x, beta: 1}}
      - {out: middle, layer_norm: {x: mixed, scale: gamma, bias: beta, eps: 1e-12}}
      - {out: up, gemm: {a: middle, b: w_up, trans_b: true, bias: b_up, activation: gelu_tanh}}
      - {out: down, gemm: {a: up, b: w_down, trans_b: true, bias: bias, c: middle, beta: 1}}
      - {out: x, name: normed, layer_norm: {x: down, scale: gamma, bias: beta, eps: 1e-12}}
