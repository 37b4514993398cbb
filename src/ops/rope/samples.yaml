name: rope-computed
sweep:
  size:
    - {dtype: f32, tokens: 0, head: 2, rotary: 2, order: bhsd}
    - {dtype: f32, tokens: 1, head: 2, rotary: 2, order: bhsd}
    - {dtype: f32, tokens: 67, head: 62, rotary: 14, order: bshd}
    - {dtype: bf16, tokens: 13, head: 128, rotary: 128, order: bshd}
    - {dtype: bf16, tokens: 7, head: 40, rotary: 16, order: bhsd}
vars: {dtype: "{{ size.dtype }}"}
tensors:
  x: [2, size.tokens, 5, size.head]
steps:
  - rope: {x: x, base: 500000, offset: 1009, rotary_dim: size.rotary, order: "{{ size.order }}"}
    out: y
---
name: rope-tables
vars: {dtype: f16}
tensors:
  x: [2, 3, 11, 24]
  cos: {shape: [11, 8], dtype: f32}
  sin: {shape: [2, 11, 8], dtype: f32}
steps:
  - rope: {x: x, cos: cos, sin: sin, rotary_dim: 16, interleaved: true}
    out: y
---
name: rope-positions
vars: {dtype: f64}
tensors:
  x: {shape: [2, 3, 2, 6], strides: [100, 1, 40, 3]}
  cos: [5, 3]
  sin: [5, 3]
  positions: {shape: [2, 3], values: [4, 0, 2, -1, 3, 99]}
steps:
  - rope: {x: x, cos: cos, sin: sin, positions: positions, interleaved: true, order: bshd}
    out: y
