# yaml-language-server: $schema=../schemas/spec.schema.json
name: llama3-layer
description: One decoder layer of Llama 3 8B, over a prompt; for 8-bit types use @llama3-fp8
sweep:
  tokens: [128, 2048, 8192]
  dtype: [f16, bf16]
# For a small layer, set head_size and inner.
vars:
  heads: 32
  kv_heads: 8
  head_size: 128
  inner: 14336
  hidden: "{{ heads * head_size }}"

# The weights are stored as PyTorch stores them: one row for each output.
tensors:
  x: [tokens, hidden]
  gamma_attention: {shape: [hidden], static: true}
  gamma_mlp: {shape: [hidden], static: true}
  w_q: {shape: [hidden, hidden], static: true}
  w_k: {shape: [kv_heads * head_size, hidden], static: true}
  w_v: {shape: [kv_heads * head_size, hidden], static: true}
  w_out: {shape: [hidden, hidden], static: true}
  w_gate: {shape: [inner, hidden], static: true}
  w_up: {shape: [inner, hidden], static: true}
  w_down: {shape: [hidden, inner], static: true}

steps:
  - {out: normed, rms_norm: {x: x, scale: gamma_attention, eps: 1e-5}}
  - {out: q, gemm: {a: normed, b: w_q, trans_b: true}}
  - {out: k, gemm: {a: normed, b: w_k, trans_b: true}}
  - {out: v, gemm: {a: normed, b: w_v, trans_b: true}}
  - {out: q_heads, reshape: {x: q, shape: [1, tokens, heads, head_size]}}
  - {out: k_heads, reshape: {x: k, shape: [1, tokens, kv_heads, head_size]}}
  - {out: v_heads, reshape: {x: v, shape: [1, tokens, kv_heads, head_size]}}
  - {out: q_turned, rope: {x: q_heads, base: 500000, order: bshd}}
  - {out: k_turned, rope: {x: k_heads, base: 500000, order: bshd}}
  - {out: attended, attention: {q: q_turned, k: k_turned, v: v_heads, causal: top_left, order: bshd}}
  - {out: joined, reshape: {x: attended, shape: [tokens, hidden]}}
  - {out: middle, gemm: {a: joined, b: w_out, trans_b: true, c: x, beta: 1}}

  - {out: renormed, rms_norm: {x: middle, scale: gamma_mlp, eps: 1e-5}}
  - {out: gate, gemm: {a: renormed, b: w_gate, trans_b: true}}
  - {out: up, gemm: {a: renormed, b: w_up, trans_b: true}}
  - {out: opened, activation: {x: gate, kind: silu}}
  - {out: gated, mul: {a: opened, b: up}}
  - {out: y, gemm: {a: gated, b: w_down, trans_b: true, c: middle, beta: 1}}

report: {compare: dtype, baseline: f16}
