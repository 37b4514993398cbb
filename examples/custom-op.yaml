# yaml-language-server: $schema=../schemas/spec.schema.json
name: custom-op
description: A fused kernel with no built-in twin, checked against the steps that it replaces
sweep:
  count: [4096, 1048576]
tensors: {gate: [count], up: [count]}
steps:
  - custom:
      kernel: reglu
      inputs: {gate: gate, up: up}
      outputs: {y: [count]}
      flops: 2 * count
      reference:
        - activation: {x: gate, kind: relu}
          out: opened
        - mul: {a: opened, b: up}
          out: y
    out: gated
kernels:
  reglu:
    op: custom
    file: kernels/reglu.c
    requires: [gate.dtype == "f32"]
    args: [{i64: y.size}, gate, up, y]
