name: pool-max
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
steps:
  - pool: {x: x, kind: max, window: 3, stride: 2, padding: 1}
    out: y
---
name: pool-average
sweep:
  counted: [false, true]
tensors:
  x: [2, 3, 8, 7]
steps:
  - pool: {x: x, kind: average, window: [3, 2], stride: 2, padding: [1, 0], count_include_pad: counted}
    out: y
  - pool: {x: x, kind: average, window: [3, 2], stride: 2, padding: [1, 0], count_include_pad: counted, ceil_mode: true}
    out: overhanging
---
name: pool-global
sweep:
  form:
    - {layout: nchw, kind: average, side: 7}
    - {layout: nhwc, kind: max, side: 47}
vars: {layout: "{{ form.layout }}"}
tensors:
  x: [2, 11, form.side, form.side]
steps:
  - pool: {x: x, kind: "{{ form.kind }}", global: true}
    out: y
---
name: pool-3d-int8
vars: {dtype: i8}
tensors:
  x: [2, 3, 5, 7, 6]
steps:
  - pool: {x: x, kind: max, window: [2, 3, 2], dilation: [2, 1, 3], stride: [1, 2, 1], padding: [0, [2, 0], 1]}
    out: y
