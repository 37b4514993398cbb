# yaml-language-server: $schema=../schemas/spec.schema.json
name: tensor-core-ladder
description: A bf16 product on tensor cores; the first rung needs sm_80 or later, and the others sm_90
sweep:
  size: [4096]
  impl: [vendor, warp_mma, group_mma, persistent]
vars: {dtype: bf16}
tensors: {a: [size, size], b: [size, size]}
steps:
  - gemm: {a: a, b: b, trans_b: true}
    out: c
report: {compare: impl, baseline: vendor}

kernels:
  warp_mma:
    op: gemm
    file: kernels/tensor-core/1-mma.cu
    requires: &squares [a.dtype == "bf16", m % 128 == 0 and n % 128 == 0 and k % 64 == 0 and k > 0]
    grid: [n // 128, m // 128]
    block: [128]
    shared_bytes: 3 * 32768
    args: [{i32: n}, {i32: k}, a, b, out]
  group_mma:
    op: gemm
    file: kernels/tensor-core/2-wgmma.cu
    requires: *squares
    grid: [n // 128, m // 128]
    block: [256]
    shared_bytes: 32768 + 2048
    args:
      - i32: n
      - i32: k
      - tensor_map: {of: a, tile: [128, 64], swizzle: 128}
      - tensor_map: {of: b, tile: [128, 64], swizzle: 128}
      - out
  persistent:
    op: gemm
    file: kernels/tensor-core/3-persistent.cu
    requires: *squares
    # An H100 has 132 multiprocessors, or 114 on a PCIe card.
    tune: {BLOCKS: [114, 128, 132], CLUSTER: [1, 2], BAND: [8, 16]}
    where: [n % 256 == 0, k >= 256, m % (128 * CLUSTER) == 0]
    grid: [BLOCKS]
    cluster: [CLUSTER]
    block: [384]
    shared_bytes: 4 * 49152 + 32768 + 2048
    args:
      - i32: m
      - i32: n
      - i32: k
      - tensor_map: {of: a, tile: [128, 64], swizzle: 128}
      - tensor_map: {of: b, tile: [256 // CLUSTER, 64], swizzle: 128}
      - tensor_map: {of: out, tile: [16, 64], swizzle: 128}
