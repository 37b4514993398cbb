name: conv_backward_bias-sizes
sweep:
  size:
    - {dtype: f32, layout: nchw, n: 0, c: 3, h: 5}
    - {dtype: f32, layout: nchw, n: 1, c: 1, h: 1}
    - {dtype: f32, layout: nchw, n: 3, c: 5, h: 23}
    - {dtype: f16, layout: nhwc, n: 2, c: 37, h: 7}
    - {dtype: bf16, layout: nchw, n: 2, c: 7, h: 11}
vars: {dtype: "{{ size.dtype }}", layout: "{{ size.layout }}"}
tensors:
  dy: [size.n, size.c, size.h, size.h + 2]
steps:
  - conv_backward_bias: {dy: dy}
    out: dbias
