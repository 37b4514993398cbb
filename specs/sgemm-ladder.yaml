# yaml-language-server: $schema=../schemas/spec.schema.json
name: sgemm-ladder
description: From a naive f32 product to the vendor library, one idea at a time
sweep:
  size: [4096]
  impl: [vendor, naive, coalesced, shared_tiles, register_column, register_square, vector_loads,
         reordered, padded, tuned_tiles, warp_tiles, double_buffered]
tensors: {a: [size, size], b: [size, size]}
steps:
  - gemm: {a: a, b: b}
    out: c
report: {compare: impl, baseline: vendor}

kernels:
  naive:
    op: gemm
    file: kernels/sgemm/01-naive.cu
    requires: [&f32 a.dtype == "f32"]
    grid: ["cdiv(m, 32)", "cdiv(n, 32)"]
    block: [32, 32]
    args: &args [{i32: m}, {i32: n}, {i32: k}, a, b, out]
  coalesced:
    op: gemm
    file: kernels/sgemm/02-coalesced.cu
    requires: [*f32]
    grid: ["cdiv(n, 32)", "cdiv(m, 32)"]
    block: [32, 32]
    args: *args
  shared_tiles:
    op: gemm
    file: kernels/sgemm/03-shared-tiles.cu
    requires: [*f32, m % 32 == 0 and n % 32 == 0 and k % 32 == 0]
    grid: [n // 32, m // 32]
    block: [32, 32]
    args: *args
  register_column:
    op: gemm
    file: kernels/sgemm/04-register-column.cu
    requires: [*f32, m % 64 == 0 and n % 64 == 0 and k % 8 == 0]
    grid: [n // 64, m // 64]
    block: [512]
    args: *args
  register_square:
    op: gemm
    file: kernels/sgemm/05-register-square.cu
    requires: &squares [*f32, m % 128 == 0 and n % 128 == 0 and k % 8 == 0]
    grid: [n // 128, m // 128]
    block: [256]
    args: *args
  vector_loads:
    op: gemm
    file: kernels/sgemm/06-vector-loads.cu
    requires: *squares
    grid: [n // 128, m // 128]
    block: [256]
    args: *args
  reordered:
    op: gemm
    file: kernels/sgemm/07-reordered.cu
    requires: *squares
    grid: [n // 128, m // 128]
    block: [256]
    args: *args
  padded:
    op: gemm
    file: kernels/sgemm/08-padded.cu
    requires: *squares
    grid: [n // 128, m // 128]
    block: [256]
    args: *args

  tuned_tiles:
    op: gemm
    file: kernels/sgemm/09-tuned-tiles.cu
    requires: &whole_tiles [*f32, m % BM == 0 and n % BN == 0 and k % BK == 0 and k > 0]
    tune:
      BM: &sides [64, 128, 256]
      BN: *sides
      BK: &depths [8, 16, 32, 64]
      TM: &shares [4, 8, 16, 32]
      TN: *shares
      THREADS: [256]
    where:
      - &rows_of_a 4 * THREADS % BK == 0
      - &rows_of_b 4 * THREADS % BN == 0
      - &across BN % (16 * TN) == 0
      - &down BM % (16 * TM) == 0
      - &all_copy_a BM * BK % (4 * THREADS) == 0
      - &all_copy_b BN * BK % (4 * THREADS) == 0
    grid: [n // BN, m // BM]
    block: [THREADS]
    shared_bytes: (BM + BN) * BK * 4
    args: *args
  warp_tiles:
    op: gemm
    file: kernels/sgemm/10-warp-tiles.cu
    requires: *whole_tiles
    tune:
      BM: *sides
      BN: *sides
      BK: *depths
      TM: *shares
      TN: *shares
      THREADS: [128, 256]
      WM: [32, 64, 128, 256]
      WN: [32, 64, 128, 256]
      WNITER: [1, 2, 4, 8]
    where:
      - BM % WM == 0 and BN % WN == 0
      - (BM // WM) * (BN // WN) == THREADS // 32
      - WM * WN % (32 * TM * TN * WNITER) == 0
      - WM % (WM * WN // (32 * TM * TN * WNITER)) == 0 and WN % WNITER == 0
      - *rows_of_a
      - *rows_of_b
      - *across
      - *down
      - *all_copy_a
      - *all_copy_b
    grid: [n // BN, m // BM]
    block: [THREADS]
    shared_bytes: (BM + BN) * BK * 4
    args: *args
  double_buffered:
    op: gemm
    file: kernels/sgemm/11-double-buffered.cu
    requires: *whole_tiles
    tune: {BM: [128, 256], BN: [128, 256], BK: [8, 16], WM: [32, 64], WN: [32, 64], LANES_ACROSS: [4, 8]}
    vars: {THREADS: "{{ 32 * (BM // WM) * (BN // WN) }}"}
    where:
      - THREADS == 256 or THREADS == 128
    grid: [n // BN, m // BM]
    block: [THREADS]
    shared_bytes: 2 * (BM + 4 + BN) * BK * 4
    args: *args
