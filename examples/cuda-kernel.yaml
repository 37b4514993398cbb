# yaml-language-server: $schema=../schemas/spec.schema.json
name: cuda-kernel
description: A tiled product in CUDA C++, beside the vendor's library
sweep:
  size: [1000, 4096]
  impl: [vendor, tiled]
tensors: {a: [size, size], b: [size, size]}
steps:
  - gemm: {a: a, b: b}
    out: c
kernels:
  tiled:
    op: gemm
    file: kernels/tiled.cu
    vars: {TILE: 32}
    entry: "tiled<{{ TILE }}>"
    requires: [a.dtype == "f32"]
    grid: ["cdiv(n, TILE)", "cdiv(m, TILE)"]
    block: [TILE, TILE]
    args: [{i32: m}, {i32: n}, {i32: k}, a, b, out]
