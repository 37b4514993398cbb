name: products
description: Ragged tiles in every layout, for few rows and for many.
sweep:
  size:
    - {dtype: bf16, m: 1, n: 72, k: 4104, trans_a: false, trans_b: true}
    - {dtype: f16, m: 13, n: 67, k: 520, trans_a: false, trans_b: true}
    - {dtype: bf16, m: 5, n: 200, k: 1096, trans_a: false, trans_b: false}
    - {dtype: bf16, m: 29, n: 1000, k: 8, trans_a: false, trans_b: true}
    - {dtype: bf16, m: 40, n: 136, k: 333, trans_a: true, trans_b: false}
    - {dtype: bf16, m: 1001, n: 3, k: 264, trans_a: false, trans_b: true}
    - {dtype: bf16, m: 131, n: 261, k: 200, trans_a: false, trans_b: true}
    - {dtype: f16, m: 264, n: 328, k: 77, trans_a: true, trans_b: false}
    - {dtype: bf16, m: 2300, n: 1800, k: 392, trans_a: false, trans_b: false}
    - {dtype: bf16, m: 2104, n: 3848, k: 328, trans_a: true, trans_b: true}
    - {dtype: f16, m: 2700, n: 2296, k: 456, trans_a: false, trans_b: true}
vars: {dtype: "{{ size.dtype }}"}
tensors:
  a: [size.k if size.trans_a else size.m, size.m if size.trans_a else size.k]
  b: [size.n if size.trans_b else size.k, size.k if size.trans_b else size.n]
steps:
  - {gemm: {a: a, b: b, trans_a: size.trans_a, trans_b: size.trans_b}, out: y}
verify: {data: all}
---
name: epilogues
description: Batches, padded rows, a column-major result and all that follows the sum.
sweep: {m: [7, 150]}
vars: {dtype: bf16}
tensors:
  a: {shape: [2, 3, m, 136], strides: [432 * m, 144 * m, 144, 1]}
  shared: [136, 80]
  own: [2, 3, 136, 80]
  c: [2, 3, m, 80]
  bias: [80]
  of_rows: [m]
steps:
  - {gemm: {a: a, b: shared, c: c, beta: 0.5, bias: bias, alpha: 2, activation: gelu}, out: stacked}
  - {gemm: {a: a, b: own, c: c, scale_a: of_rows, scale_b: 0.5, out_dtype: f32}, out: batched}
  - {gemm: {a: a, b: shared, bias: bias, out_strides: [480 * m, 160 * m, 1, 2 * m]}, out: by_columns}
  - {gemm: {a: a, b: own, bias: bias, activation: relu, extras: [pre_activation, amax]}, out: [y, before, largest]}
verify: {data: all}
---
name: groups
description: Empty groups, and groups that end inside a tile.
sweep:
  groups:
    - {sizes: "{{ [2, 0, 1, 11, 0] * 9 }}", rows: 126, count: 45}
    - {sizes: [300, 0, 1, 129, 64, 0], rows: 494, count: 6}
  trans_b: [true, false]
vars: {dtype: bf16}
tensors:
  a: [groups.rows, 264]
  b: [groups.count, 264, 264]
  bias: [groups.count, 264]
steps:
  - {grouped_gemm: {a: a, b: b, bias: bias, trans_b: trans_b, sizes: "{{ groups.sizes }}"}, out: y}
verify: {data: all}
---
name: quantised-weights
sweep:
  form:
    - {dtype: bf16, weights: u4, scales: bf16, zeros: u4, block: 128}
    - {dtype: f16, weights: i4, scales: f16, zeros: f32, block: 64}
    - {dtype: bf16, weights: f4e2m1, scales: f8e8m0, zeros: "", block: 32}
    - {dtype: f16, weights: f4e2m1, scales: f32, zeros: "", block: 256}
    - {dtype: bf16, weights: f8e4m3, scales: f32, zeros: "", block: 128}
    - {dtype: f16, weights: u8, scales: f32, zeros: u8, block: 4096}
  m: [3, 21, 140]
vars: {dtype: "{{ form.dtype }}", blocks: "{{ cdiv(2272, form.block) }}"}
tensors:
  a: [m, 2272]
  b: {shape: [150, 2272], dtype: "{{ form.weights }}"}
  scales: {shape: [150, blocks], dtype: "{{ form.scales }}"}
  zeros: {shape: [150, blocks], dtype: "{{ form.zeros or 'f32' }}"}
steps:
  - if: form.zeros != ""
    gemm: {a: a, b: b, trans_b: true, scale_b: scales, zero_b: zeros, block_b: [1, form.block]}
    out: y
  - if: form.zeros == ""
    gemm: {a: a, b: b, trans_b: true, scale_b: scales, block_b: [1, form.block]}
    out: y
verify: {data: all}
---
name: eight-bits
description: Only Hopper has a kernel for these.
sweep:
  size: [{m: 3, n: 200}, {m: 2100, n: 1912}]
tensors:
  a: {shape: [size.m, 400], dtype: f8e4m3}
  b: {shape: [size.n, 400], dtype: f8e4m3}
  wide: {shape: [size.n, 400], dtype: f8e5m2}
  of_a: [size.m, 4]
  of_b: ["cdiv(size.n, 128)", 4]
  stack: {shape: [3, size.n, 400], dtype: f8e4m3}
  of_stack: [3, "cdiv(size.n, 128)", 4]
steps:
  - gemm: {a: a, b: b, trans_b: true, scale_a: of_a, block_a: [1, 128], scale_b: of_b, block_b: [128, 128], out_dtype: bf16}
    out: in_blocks
  - {gemm: {a: a, b: wide, trans_b: true, scale_a: 0.5}, out: plain}
  - {gemm: {a: a, b: b, trans_b: true, compute: f32_fast, out_dtype: f16}, out: fast}
  - grouped_gemm: {a: a, b: stack, trans_b: true, sizes: [size.m - 2, 0, 2], scale_a: of_a, block_a: [1, 128], scale_b: of_stack,
      block_b: [128, 128], out_dtype: bf16}
    out: grouped
verify: {data: all}
---
name: experts
sweep:
  size: [{tokens: 5, experts: 37}, {tokens: 700, experts: 5}]
vars: {dtype: bf16}
tensors:
  x: [size.tokens, 288]
  router: [size.tokens, size.experts]
  w_up: [size.experts, 320, 288]
  w_down: [size.experts, 288, 160]
  codes_up: {shape: [size.experts, 320, 288], dtype: f4e2m1}
  codes_down: {shape: [size.experts, 288, 160], dtype: f8e4m3}
  scale_up: {shape: [size.experts, 320, 9], dtype: f8e8m0}
  scale_down: [size.experts, 288, 5]
steps:
  - {moe: {x: x, router: router, w_up: w_up, w_down: w_down, top_k: 3}, out: plain}
  - moe: {x: x, router: router, w_up: codes_up, w_down: codes_down, top_k: 2, scale_up: scale_up, scale_down: scale_down,
      block: [1, 32], activation: gelu, normalize: false}
    out: quantised
verify: {data: all}
---
name: attention
description: Prefill and decoding, with heads that are no whole panels.
sweep:
  size:
    - {dtype: bf16, queries: 300, keys: 517, head: 128, value: 128, causal: bottom_right}
    - {dtype: f16, queries: 270, keys: 131, head: 64, value: 64, causal: bottom_right}
    - {dtype: bf16, queries: 129, keys: 900, head: 80, value: 40, causal: none}
    - {dtype: bf16, queries: 200, keys: 200, head: 256, value: 256, causal: top_left}
    - {dtype: bf16, queries: 150, keys: 150, head: 192, value: 128, causal: top_left}
    - {dtype: bf16, queries: 1, keys: 5003, head: 128, value: 128, causal: none}
    - {dtype: f16, queries: 7, keys: 333, head: 256, value: 256, causal: bottom_right}
    - {dtype: bf16, queries: 2, keys: 70, head: 24, value: 72, causal: bottom_right}
vars: {dtype: "{{ size.dtype }}"}
tensors:
  q: {shape: [2, size.queries, 6, size.head], fill: {normal: 3}}
  k: [2, size.keys, 2, size.head]
  v: [2, size.keys, 2, size.value]
steps:
  - {attention: {q: q, k: k, v: v, causal: "{{ size.causal }}", order: bshd}, out: [y, lse]}
verify: {data: all}
---
name: attention-extras
sweep: {queries: [2, 260]}
vars: {dtype: bf16}
tensors:
  q: {shape: [3, 4, queries, 64], fill: {normal: 3}}
  k: [3, 2, 700, 64]
  v: [3, 2, 700, 64]
  sinks: [4]
  mask: [queries, 700]
steps:
  - {attention: {q: q, k: k, v: v, causal: bottom_right, window: 290, softcap: 5, sinks: sinks}, out: [windowed, lse]}
  - {attention: {q: q, k: k, v: v, causal: bottom_right, kv_lengths: [700, 0, 301], scale: -0.1}, out: ragged}
  - {attention: {q: q, k: k, v: v, mask: mask}, out: masked}
verify: {data: all}
---
name: pages
vars: {dtype: bf16}
tensors:
  q: {shape: [5, 8, 128], fill: {normal: 3}}
  chunks: {shape: [141, 8, 128], fill: {normal: 3}}
  k: [500, 7, 2, 128]
  v: [500, 7, 2, 128]
  many_heads: [2, 72, 576]
  latent: [40, 16, 1, 576]
steps:
  - {paged_attention: {q: q, k: k, v: v, kv_lengths: [14, 15, 0, 3001, 1]}, out: [decoded, lse]}
  - {paged_attention: {q: chunks, k: k, v: v, q_lengths: [137, 1, 0, 3], kv_lengths: [431, 9, 4, 2]}, out: mixed}
  - {paged_attention: {q: many_heads, k: latent, v_size: 512, kv_lengths: [519, 8], scale: 0.07}, out: mla}
verify: {data: all}
---
name: long-rows
description: On Hopper a cluster takes each of the first three.
sweep:
  size: [{dtype: bf16, width: 150008}, {dtype: f32, width: 12292}, {dtype: f16, width: 50257}, {dtype: bf16, width: 300000}]
vars: {dtype: "{{ size.dtype }}"}
tensors: {x: [5, size.width], dy: [5, size.width], scale: [size.width], bias: [size.width]}
steps:
  - {softmax: {x: x}, out: soft}
  - {softmax: {x: x, log: true}, out: logs}
  - {softmax_backward: {y: soft, dy: dy}, out: gradient}
  - {layer_norm: {x: x, scale: scale, bias: bias}, out: centred}
  - {rms_norm: {x: x, scale: scale}, out: normed}
verify: {data: all}
