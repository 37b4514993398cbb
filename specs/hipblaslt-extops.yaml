# yaml-language-server: $schema=../schemas/spec.schema.json
name: hipblaslt-extops
description: hipBLASLt's four extension ops, at the sizes that their benches start with; `m` and `n` set others
sweep:
  op:
    - {name: layernorm, m: 1, n: 64}
    - {name: softmax, m: 1335, n: 16}
    - {name: amax, m: 64, n: 64}
    - {name: matrixtransform, m: 2048, n: 2048}
vars:
  dtype: f32
  affine: false # gives layernorm a scale and a bias
  trans_a: false # these two are matrixtransform's
  trans_b: false
  m: "{{ op.m }}"
  n: "{{ op.n }}"

tensors:
  x: [m, n]
  gamma: [n]
  beta: [n]
  a: "[n, m] if trans_a else [m, n]"
  b: "[n, m] if trans_b else [m, n]"

steps:
  - if: op.name == "layernorm" and not affine
    layer_norm: {x: x}
    out: [y, mean, inverse_deviation]
  - if: op.name == "layernorm" and affine
    layer_norm: {x: x, scale: gamma, bias: beta}
    out: [y, mean, inverse_deviation]
  - if: op.name == "softmax"
    softmax: {x: x}
    out: y
  - if: op.name == "amax"
    amax: {x: x}
    out: y
  - if: op.name == "matrixtransform"
    matrix_transform: {a: a, b: b, trans_a: trans_a, trans_b: trans_b}
    out: y
