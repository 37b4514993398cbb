# yaml-language-server: $schema=../schemas/spec.schema.json
name: opencl-kernel
description: An RMS norm in OpenCL C, beside the built-in one; run it with --device opencl:0
sweep:
  hidden: [768, 4096]
  impl: [builtin, by_row]
tensors: {x: [256, hidden], gamma: [hidden]}
steps:
  - rms_norm: {x: x, scale: gamma}
    out: y
kernels:
  by_row:
    op: rms_norm
    file: kernels/by_row.cl
    requires: [x.dtype == "f32"]
    grid: [rows]
    block: [64]
    shared_bytes: 64 * 4
    args: [{i32: cols}, {f32: eps}, x, scale, out]
