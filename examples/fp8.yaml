# yaml-language-server: $schema=../schemas/spec.schema.json
name: fp8
description: From how many tokens does FP8 pay for a layer of Llama 3 8B, once quantize is counted?
sweep:
  tokens: [1, 16, 128, 1024]
  # The weights are stored in FP8. A product's input is quantized in every pass, by a scale that was
  # calibrated beforehand (static) or is found from its largest value (dynamic).
  form: [bf16, fp8_static, fp8_dynamic]
vars:
  heads: 32
  kv_heads: 8
  head_size: 128
  inner: 14336
  hidden: "{{ heads * head_size }}"
  dtype: bf16
  fp8: "{{ form != 'bf16' }}"
  dynamic: "{{ form == 'fp8_dynamic' }}"
  weights: {bf16: "{{ 'f8e4m3' if fp8 else 'bf16' }}"} # the products give bf16, so no other dtype suits
  narrow: "{{ weights[dtype] }}"
  scaled: "{{ 'scale' if fp8 else none }}"
  launch: graph # as in an inference engine, so that the further launches cost little

tensors:
  x: [tokens, hidden]
  scale: {shape: [], dtype: f32, fill: {constant: 0.02}}
  gamma: {shape: [hidden], static: true}
  w_q: {shape: [hidden, hidden], dtype: "{{ narrow }}", static: true}
  w_k: {shape: [kv_heads * head_size, hidden], dtype: "{{ narrow }}", static: true}
  w_v: {shape: [kv_heads * head_size, hidden], dtype: "{{ narrow }}", static: true}
  w_out: {shape: [hidden, hidden], dtype: "{{ narrow }}", static: true}
  w_gate: {shape: [inner, hidden], dtype: "{{ narrow }}", static: true}
  w_up: {shape: [inner, hidden], dtype: "{{ narrow }}", static: true}
  w_down: {shape: [hidden, inner], dtype: "{{ narrow }}", static: true}

# Each group of products reads `h`. 448 is the largest f8e4m3.
steps:
  - {out: h, rms_norm: {x: x, scale: gamma, eps: 1e-5}}
  - &amax {out: largest, amax: {x: h, out_dtype: f32}, if: dynamic}
  - &scale {out: scale, div: {a: largest, b: 448}, impl: builtin, if: dynamic}
  - &quantize {out: h, quantize: {x: h, scale: scale, out_dtype: f8e4m3}, if: fp8}
  - {out: q, gemm: {a: h, b: w_q, trans_b: true, scale_a: "{{ scaled }}", out_dtype: bf16}}
  - {out: k, gemm: {a: h, b: w_k, trans_b: true, scale_a: "{{ scaled }}", out_dtype: bf16}}
  - {out: v, gemm: {a: h, b: w_v, trans_b: true, scale_a: "{{ scaled }}", out_dtype: bf16}}

  - {out: q_heads, reshape: {x: q, shape: [1, tokens, heads, head_size]}}
  - {out: k_heads, reshape: {x: k, shape: [1, tokens, kv_heads, head_size]}}
  - {out: v_heads, reshape: {x: v, shape: [1, tokens, kv_heads, head_size]}}
  - {out: q_turned, rope: {x: q_heads, base: 500000, order: bshd}}
  - {out: k_turned, rope: {x: k_heads, base: 500000, order: bshd}}
  - {out: attended, attention: {q: q_turned, k: k_turned, v: v_heads, causal: top_left, order: bshd}}
  - {out: h, reshape: {x: attended, shape: [tokens, hidden]}}
  - *amax
  - *scale
  - *quantize
  - {out: middle, gemm: {a: h, b: w_out, trans_b: true, scale_a: "{{ scaled }}", out_dtype: bf16, c: x}}

  - {out: h, rms_norm: {x: middle, scale: gamma, eps: 1e-5}}
  - *amax
  - *scale
  - *quantize
  - {out: gate, gemm: {a: h, b: w_gate, trans_b: true, scale_a: "{{ scaled }}", out_dtype: bf16}}
  - {out: up, gemm: {a: h, b: w_up, trans_b: true, scale_a: "{{ scaled }}", out_dtype: bf16}}
  - {out: opened, activation: {x: gate, kind: silu}, impl: builtin}
  - {out: h, mul: {a: opened, b: up}, impl: builtin}
  - *amax
  - *scale
  - *quantize
  - {out: y, gemm: {a: h, b: w_down, trans_b: true, scale_a: "{{ scaled }}", out_dtype: bf16, c: middle}}

report: {compare: form, baseline: bf16}
