# Each op that oneDNN has, in problems that it must take where the processor has their type.
name: products
sweep: {dtype: [f32, bf16]}
tensors:
  a: [2, 19, 33]
  w: {shape: [70, 33], static: true}
  c: [2, 19, 70]
  row: [70]
  column: {shape: [19, 1], dtype: f32}
  flat: [5, 33]
steps:
  - {out: fused, gemm: {a: a, b: w, trans_b: true, c: c, beta: 1, bias: row, activation: gelu}}
  - {out: scaled, gemm: {a: a, b: w, trans_b: true, c: c, alpha: 0.5, beta: -3, bias: row, scale_a: column}}
  - {out: layer, fully_connected: {x: flat, w: w, bias: row}}
---
name: convolutions
sweep: {dtype: [f32, bf16], layout: [nchw, nhwc]}
tensors:
  x: [2, 16, 9, 9]
  w: {shape: [16, 8, 3, 3], static: true}
  bias: [16]
steps:
  - {out: packed, conv: {x: x, w: w, groups: 2, padding: 1, bias: bias, activation: relu}}
  - {out: joined, conv: {x: packed, w: w, groups: 2, padding: 1, residual: x}}
  - {out: wider, conv_transpose: {x: joined, w: w, groups: 2, stride: 2, bias: bias}}
  - {out: dx, conv_backward_data: {dy: x, w: w, x_shape: [2, 16, 9, 9], groups: 2, padding: 1}}
  - {out: dw, conv_backward_filter: {x: x, dy: packed, w_shape: [16, 8, 3, 3], groups: 2, padding: 1}}
---
name: images
sweep: {dtype: [f32, bf16], layout: [nchw, nhwc]}
tensors:
  x: [3, 16, 9, 11]
  scale: {shape: [16], dtype: f32}
  bias: {shape: [16], dtype: f32}
  mean: {shape: [16], dtype: f32}
  variance: {shape: [16], dtype: f32, fill: {uniform: [0.5, 2]}}
steps:
  - {out: largest, pool: {x: x, kind: max, window: 3, stride: 2, padding: 1}}
  - {out: inferred, batch_norm: {x: x, scale: scale, bias: bias, mean: mean, variance: variance}}
  - {out: trained, batch_norm: {x: x, scale: scale, bias: bias, training: true}}
  - {out: local, lrn: {x: x, size: 5, alpha: 2}}
---
name: rows
sweep: {dtype: [f32, bf16], centred: [true, false]}
tensors: {x: [37, 200], scale: {shape: [200], dtype: f32}, bias: {shape: [200], dtype: f32}}
steps:
  - {out: shares, softmax: {x: x}}
  - {out: turned, permute: {x: x, axes: [1, 0]}}
  - {out: y, layer_norm: {x: x, scale: scale, bias: bias}, if: centred}
  - {out: y, rms_norm: {x: x, scale: scale}, if: not centred}
---
name: maps
sweep: {dtype: [f32, bf16]}
tensors:
  a: [37, 70]
  b: {shape: [37, 70], fill: {uniform: [0.5, 2]}}
  row: [70]
  column: [37, 1]
steps:
  - {out: sum, add: {a: a, b: row}}
  - {out: difference, sub: {a: a, b: row}}
  - {out: product, mul: {a: column, b: a}}
  - {out: quotient, div: {a: a, b: b}}
  - {out: least, min: {a: a, b: row}}
  - {out: most, max: {a: a, b: row}}
  - {out: root, sqrt: {x: b}}
  - {out: power, exp: {x: a}}
  - {out: smooth, activation: {x: a, kind: gelu}}
---
name: conversions
sweep: {types: [{from: f32, to: bf16}, {from: bf16, to: f32}]}
tensors: {x: {shape: [37, 70], dtype: "{{ types.from }}"}}
steps:
  - {out: y, cast: {x: x, out_dtype: "{{ types.to }}"}}
---
name: extremes
description: The samples that hold NaN, without it, so that their exception can hide nothing else.
sweep:
  kind: [relu, leaky_relu, clipped_relu, elu, gelu, gelu_tanh, silu, sigmoid, tanh, abs, identity]
tensors:
  x: {shape: [7], values: [0, 1e-20, -1e-20, 20, -20, 200, -200]}
  wide: {shape: [7], values: [.inf, -.inf, 0, 1, -1, 80, -200]}
steps:
  - {out: y, activation: {x: x, kind: "{{ kind }}", alpha: 1.5}}
  - {out: least, min: {a: wide, b: x}}
  - {out: most, max: {a: wide, b: x}}
  - {out: power, exp: {x: wide}}
---
name: integers
sweep: {with_conv: [false, true]}
vars: {dtype: i8, layout: nhwc}
tensors: {a: [20, 64], b: {shape: [12, 64], static: true}, x: [2, 16, 7, 7], w: [12, 16, 3, 3]}
steps:
  - {out: sums, gemm: {a: a, b: b, trans_b: true}}
  - {out: scaled, gemm: {a: a, b: b, trans_b: true, scale_a: 0.01, out_dtype: f32, activation: relu}}
  - {out: largest, pool: {x: x, kind: max, window: 3, stride: 2}}
  - {out: turned, permute: {x: a, axes: [1, 0]}}
  - {out: y, conv: {x: x, w: w, padding: 1}, if: with_conv}
