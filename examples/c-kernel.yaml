# yaml-language-server: $schema=../schemas/spec.schema.json
name: c-kernel
description: A product written in C, beside the built-in one
sweep:
  size: [64, 256]
  impl: [builtin, rows]
vars: {threads: 1}
tensors: {a: [size, size], b: [size, size]}
steps:
  - gemm: {a: a, b: b}
    out: c
kernels:
  rows:
    op: gemm
    file: kernels/rows.c
    requires: [a.dtype == "f32"]
    args: [{i32: m}, {i32: n}, {i32: k}, a, b, out]
