name: attention-tiles
description: More queries than keys and fewer, with heads that share keys.
sweep:
  size:
    - {dtype: f32, queries: 67, keys: 131, head: 37, value: 5}
    - {dtype: f32, queries: 101, keys: 29, head: 1, value: 61}
    - {dtype: f32, queries: 17, keys: 0, head: 3, value: 3}
    - {dtype: f32, queries: 0, keys: 7, head: 3, value: 3}
    - {dtype: f16, queries: 19, keys: 263, head: 64, value: 64}
    - {dtype: bf16, queries: 33, keys: 33, head: 72, value: 132}
  causal: [none, top_left, bottom_right]
vars: {dtype: "{{ size.dtype }}"}
tensors:
  q: {shape: [2, 4, size.queries, size.head], fill: {normal: 3}}
  k: [2, 2, size.keys, size.head]
  v: [2, 2, size.keys, size.value]
steps:
  - attention: {q: q, k: k, v: v, causal: "{{ causal }}"}
    out: y
---
name: attention-decoding
description: One query, or a few, against a cache of keys.
sweep:
  size:
    - {dtype: bf16, queries: 1, heads: 8, keys: 521, head: 128}
    - {dtype: bf16, queries: 3, heads: 6, keys: 257, head: 40}
    - {dtype: bf16, queries: 5, heads: 2, keys: 2, head: 8}
    - {dtype: bf16, queries: 2, heads: 2, keys: 0, head: 8}
    - {dtype: f32, queries: 1, heads: 2, keys: 1, head: 1}
    - {dtype: f32, queries: 1, heads: 2, keys: 307, head: 67}
vars: {dtype: "{{ size.dtype }}"}
tensors:
  q: {shape: [2, size.queries, size.heads, size.head], fill: {normal: 3}}
  k: [2, size.keys, 2, size.head]
  v: [2, size.keys, 2, size.head]
steps:
  - attention: {q: q, k: k, v: v, causal: bottom_right, order: bshd}
    out: y
---
name: attention-strides
description: Transposed keys, and scores too large for a plain exponential.
vars: {dtype: f64}
tensors:
  q: {shape: [1, 2, 23, 19], strides: [0, 20, 41, 1]}
  k: {shape: [1, 1, 71, 19], strides: [0, 0, 1, 73]}
  v: [1, 1, 71, 7]
steps:
  - attention: {q: q, k: k, v: v, scale: -300}
    out: y
