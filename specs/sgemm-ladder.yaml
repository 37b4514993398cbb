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
  naive: &any_size
    op: gemm
    file: kernels/sgemm/01-naive.cu
    requires: [a.dtype == "f32"]
    grid: ["cdiv(m, 32)", "cdiv(n, 32)"]
    block: [32, 32]
    args: [{i32: m}, {i32: n}, {i32: k}, a, b, out]
  coalesced:
    <<: *any_size
    file: kernels/sgemm/02-coalesced.cu
    grid: ["cdiv(n, 32)", "cdiv(m, 32)"]
  shared_tiles: &whole_tiles
    <<: *any_size
    file: kernels/sgemm/03-shared-tiles.cu
    vars: {BM: 32, BN: 32, BK: 32}
    requires: [a.dtype == "f32", m % BM == 0 and n % BN == 0 and k % BK == 0 and k > 0]
    grid: [n // BN, m // BM]
  register_column:
    <<: *whole_tiles
    file: kernels/sgemm/04-register-column.cu
    vars: {BM: 64, BN: 64, BK: 8}
    block: [512]
  register_square: &squares
    <<: *whole_tiles
    file: kernels/sgemm/05-register-square.cu
    vars: {BM: 128, BN: 128, BK: 8}
    block: [256]
  vector_loads: {<<: *squares, file: kernels/sgemm/06-vector-loads.cu}
  reordered: {<<: *squares, file: kernels/sgemm/07-reordered.cu}
  padded: {<<: *squares, file: kernels/sgemm/08-padded.cu}

  tuned_tiles: &tuned
    <<: *whole_tiles
    file: kernels/sgemm/09-tuned-tiles.cu
    vars: {}
    tune: &tiles
      BM: [64, 128, 256]
      BN: [64, 128, 256]
      BK: [8, 16, 32, 64]
      TM: [4, 8, 16, 32]
      TN: [4, 8, 16, 32]
      THREADS: [256]
    where:
      - &rows_of_a 4 * THREADS % BK == 0
      - &rows_of_b 4 * THREADS % BN == 0
      - &across BN % (16 * TN) == 0
      - &down BM % (16 * TM) == 0
      - &all_copy_a BM * BK % (4 * THREADS) == 0
      - &all_copy_b BN * BK % (4 * THREADS) == 0
    block: [THREADS]
    shared_bytes: (BM + BN) * BK * 4
  warp_tiles:
    <<: *tuned
    file: kernels/sgemm/10-warp-tiles.cu
    tune:
      <<: *tiles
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
  double_buffered:
    <<: *tuned
    file: kernels/sgemm/11-double-buffered.cu
    vars: {THREADS: "{{ 32 * (BM // WM) * (BN // WN) }}"}
    tune: {BM: [128, 256], BN: [128, 256], BK: [8, 16], WM: [32, 64], WN: [32, 64], LANES_ACROSS: [4, 8]}
    where:
      - THREADS == 256 or THREADS == 128
    shared_bytes: 2 * (BM + 4 + BN) * BK * 4
