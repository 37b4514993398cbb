name: scale-sizes
sweep:
  size:
    - {dtype: f32, layout: nchw, n: 0, c: 3, h: 5}
    - {dtype: f32, layout: nchw, n: 1, c: 1, h: 1}
    - {dtype: f32, layout: nchw, n: 3, c: 5, h: 23}
    - {dtype: f16, layout: nhwc, n: 2, c: 37, h: 7}
    - {dtype: bf16, layout: nchw, n: 2, c: 7, h: 11}
vars: {dtype: "{{ size.dtype }}", layout: "{{ size.layout }}"}
tensors:
  x: [size.n, size.c, size.h, size.h + 2]
  scale: [size.c]
  bias: [1, size.c, 1, 1]
steps:
  - scale: {x: x, scale: scale, bias: bias}
    out: y
---
name: scale-alone
tensors: {x: [3, 5, 7], scale: [5]}
steps:
  - scale: {x: x, scale: scale}
    out: y
