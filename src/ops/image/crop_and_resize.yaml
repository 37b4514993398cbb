name: crop-and-resize-sizes
sweep:
  size:
    - {dtype: f32, n: 0}
    - {dtype: f32, n: 1}
    - {dtype: f32, n: 37}
    - {dtype: f16, n: 24}
    - {dtype: bf16, n: 131}
vars: {dtype: "{{ size.dtype }}"}
tensors:
  planar: [2, 3, 7, size.n + 2]
  interleaved: {shape: [2, 3, 7, size.n + 2], layout: nhwc}
steps:
  - crop_and_resize: {x: planar, left: 1, top: 2, width: size.n, height: 3, scale: 3, mode: nearest}
    out: repeated
  - crop_and_resize: {x: planar, left: 1, top: 2, width: size.n, height: 3, scale: 3, mode: bilinear}
    out: blended
  - crop_and_resize: {x: interleaved, left: 1, top: 2, width: size.n, height: 3, scale: 2, mode: bilinear}
    out: other
