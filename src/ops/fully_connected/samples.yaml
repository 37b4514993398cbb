name: fully_connected-sizes
sweep:
  dtype: [f32, f16, bf16]
  size: [{rows: 0, features: 7}, {rows: 1, features: 1}, {rows: 5, features: 67}]
tensors: {x: [2, size.rows, size.features], w: [13, size.features], bias: [13]}
steps:
  - fully_connected: {x: x, w: w, bias: bias, activation: relu}
    out: y
---
name: fully_connected-images
sweep: {layout: [nchw, nhwc]}
tensors: {x: [3, 5, 3, 7], w: [13, 5, 3, 7], flat: [13, 105], bias: [13]}
steps:
  - fully_connected: {x: x, w: w, bias: bias, activation: relu}
    out: y
  - fully_connected: {x: x, w: flat, bias: bias, activation: relu}
    out: z
