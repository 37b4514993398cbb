name: pool_backward-max
description: Whole numbers make equal maxima common.
sweep:
  size:
    - {dtype: f32, layout: nchw, n: 0, c: 3, h: 5}
    - {dtype: f32, layout: nchw, n: 1, c: 1, h: 1}
    - {dtype: f32, layout: nchw, n: 3, c: 5, h: 23}
    - {dtype: f16, layout: nhwc, n: 2, c: 37, h: 7}
    - {dtype: bf16, layout: nchw, n: 2, c: 7, h: 11}
vars: {dtype: "{{ size.dtype }}", layout: "{{ size.layout }}"}
tensors:
  x: {shape: [size.n, size.c, size.h, size.h + 2], fill: {integers: [-9, 9]}}
  dy: [size.n, size.c, "cdiv(size.h, 2)", "cdiv(size.h, 2) + 1"]
steps:
  - pool: {x: x, kind: max, window: 3, stride: 2, padding: 1}
    out: y
  - pool_backward: {x: x, y: y, dy: dy, kind: max, window: 3, stride: 2, padding: 1}
    out: dx
---
name: pool_backward-average
tensors:
  x: [2, 3, 8, 7]
  dy: [2, 3, 4, 3]
steps:
  - pool_backward: {x: x, dy: dy, kind: average, window: [3, 2], stride: 2, padding: [1, 0]}
    out: dx
---
name: pool_backward-1d
tensors:
  x: [2, 3, 12]
  dy: [2, 3, 4]
steps:
  - pool_backward:
      {x: x, dy: dy, kind: average, window: 3, stride: 3, dilation: 2, padding: [[1, 0]], ceil_mode: true, count_include_pad: true}
    out: dx
