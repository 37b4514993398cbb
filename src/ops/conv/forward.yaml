name: conv-sizes
description: Empty, single and prime sizes, and a sum long enough to be cut into slices.
sweep:
  size:
    - {dtype: f32, n: 0, c: 3, k: 7, h: 5}
    - {dtype: f32, n: 2, c: 0, k: 7, h: 5}
    - {dtype: f32, n: 2, c: 3, k: 0, h: 5}
    - {dtype: f32, n: 1, c: 1, k: 1, h: 1}
    - {dtype: f32, n: 3, c: 5, k: 67, h: 13}
    - {dtype: f16, n: 1, c: 61, k: 11, h: 5}
vars: {dtype: "{{ size.dtype }}"}
tensors:
  x: [size.n, size.c, size.h, size.h + 2]
  w: [size.k, size.c, 3, 3]
  bias: [size.k]
steps:
  - conv: {x: x, w: w, bias: bias, padding: 1}
    out: y
---
name: conv-fused
description: Channels in whole vectors, and more than one large tile.
sweep:
  form:
    - {dtype: bf16, layout: nhwc, taps: 3}
    - {dtype: f32, layout: nchw, taps: 1}
vars: {dtype: "{{ form.dtype }}", layout: "{{ form.layout }}"}
tensors:
  x: [2, 8, 10, 14]
  w: [136, 8, form.taps, form.taps]
  bias: [136]
  skip: [2, 136, 10, 14]
steps:
  - conv: {x: x, w: w, bias: bias, residual: skip, padding: form.taps // 2, activation: relu}
    out: y
---
name: conv-depthwise
sweep:
  layout: [nchw, nhwc]
tensors:
  x: [2, 19, 11, 13]
  w: [19, 1, 3, 3]
  bias: [19]
steps:
  - conv: {x: x, w: w, bias: bias, groups: 19, stride: [1, 2], padding: 1}
    out: y
---
name: conv-1d
vars: {dtype: f64}
tensors:
  x: {shape: [2, 6, 37], strides: [500, 80, 2]}
  w: [10, 3, 4]
steps:
  - conv: {x: x, w: w, groups: 2, stride: 3, dilation: 2, padding: [[0, 5]]}
    out: y
---
name: conv-3d
vars: {layout: nhwc}
tensors:
  x: [2, 18, 5, 7, 6]
  w: [14, 9, 2, 3, 1]
steps:
  - conv: {x: x, w: w, groups: 2, stride: [1, 2, 2], dilation: [2, 1, 1], padding: [1, [2, 0], 0]}
    out: y
---
name: conv-int8
vars: {dtype: i8, layout: nhwc}
tensors:
  x: [2, 16, 7, 7]
  w: [12, 16, 3, 3]
steps:
  - conv: {x: x, w: w, stride: 2, auto_pad: same_upper}
    out: y
---
name: conv-depthwise-layers
description: Heights that are no multiple of a thread's run.
sweep:
  form: [{dtype: f32, layout: nchw, stride: 2, dilation: 1}, {dtype: f16, layout: nhwc, stride: 1, dilation: 2}]
vars: {dtype: "{{ form.dtype }}", layout: "{{ form.layout }}"}
tensors: {x: [2, 12, 13, 9], w: [12, 1, 3, 3], bias: [12]}
steps:
  - conv: {x: x, w: w, bias: bias, groups: 12, stride: form.stride, dilation: form.dilation, padding: 1, activation: relu}
    out: y
