name: image-to-tensor-sizes
sweep:
  size:
    - {dtype: f32, n: 0}
    - {dtype: f32, n: 1}
    - {dtype: f32, n: 37}
    - {dtype: f16, n: 24}
    - {dtype: bf16, n: 131}
vars: {dtype: "{{ size.dtype }}"}
tensors:
  colour: [2, 5, size.n, 3]
  grey: [1, size.n, 3, 1]
steps:
  - image_to_tensor: {x: colour, a: 0.0078, b: -1, reverse_channels: true, out_dtype: "{{ dtype }}"}
    out: planar
  - image_to_tensor: {x: colour, out_dtype: "{{ dtype }}", layout: nhwc}
    out: interleaved
  - image_to_tensor: {x: grey, out_dtype: "{{ dtype }}"}
    out: single
