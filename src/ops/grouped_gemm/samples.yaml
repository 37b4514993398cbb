name: grouped_gemm-columns
sweep:
  dtype: [f32, f16]
  groups:
    - {sizes: [0, 0, 0], n: 0, k: 5}
    - {sizes: [0, 1, 0], n: 1, k: 1}
    - {sizes: [2, 0, 3], n: 5, k: 0}
    - {sizes: [67, 0, 13], n: 80, k: 37}
tensors: {a: [3, 71, groups.k], b: [groups.k, groups.n], bias: [3, 71]}
steps:
  - grouped_gemm: {a: a, b: b, bias: bias, sizes: "{{ groups.sizes }}"}
    out: y
---
name: grouped_gemm-rows
description: More groups than one launch takes.
vars: {dtype: bf16}
tensors: {a: [595, 24], b: [35, 16, 24], bias: [35, 16]}
steps:
  - grouped_gemm: {a: a, b: b, bias: bias, trans_b: true, sizes: "{{ range(35) | list }}", activation: silu}
    out: y
