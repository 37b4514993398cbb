# yaml-language-server: $schema=../schemas/spec.schema.json
name: llama3
description: >-
  The products and the attention of one pass through Llama 3, weighted by their counts. `model` is 1b, 8b or 70b.
  `tokens` are new and `cached` are in the cache, so `--set tokens=1 --set cached=4096` is a step of decoding.
sweep:
  part: [q_and_out, k_and_v, attention, gate_and_up, down, logits]
vars:
  model: 8b
  batch: 1
  tokens: 512
  cached: 0
  dtype: bf16
  vocabulary: 128256
  kv_heads: 8
  models:
    1b: {layers: 16, heads: 32, head_size: 64, inner: 8192} # Llama 3.2
    8b: {layers: 32, heads: 32, head_size: 128, inner: 14336}
    70b: {layers: 80, heads: 64, head_size: 128, inner: 28672}
  layers: "{{ models[model].layers }}"
  heads: "{{ models[model].heads }}"
  head_size: "{{ models[model].head_size }}"
  inner: "{{ models[model].inner }}"
  hidden: "{{ heads * head_size }}"
  parts:
    q_and_out: {count: "{{ 2 * layers }}", w: "{{ [hidden, hidden] }}"}
    k_and_v: {count: "{{ 2 * layers }}", w: "{{ [kv_heads * head_size, hidden] }}"}
    attention: {count: "{{ layers }}"}
    gate_and_up: {count: "{{ 2 * layers }}", w: "{{ [inner, hidden] }}"}
    down: {count: "{{ layers }}", w: "{{ [hidden, inner] }}"}
    logits: {count: 1, w: "{{ [vocabulary, hidden] }}"}
weight: parts[part].count

# The weights are stored as PyTorch stores them: one row for each output. Only a sequence's last token needs logits.
tensors:
  x:
    - batch if part == "logits" else batch * tokens
    - parts[part].w[1]
  w: {shape: "parts[part].w", static: true}
  q: [batch, tokens, heads, head_size]
  k: [batch, cached + tokens, kv_heads, head_size]
  v: [batch, cached + tokens, kv_heads, head_size]

steps:
  - if: part != "attention"
    gemm: {a: x, b: w, trans_b: true}
    out: y
  - if: part == "attention"
    attention: {q: q, k: k, v: v, causal: bottom_right, order: bshd}
    out: y
