name: tensor-to-image-sizes
sweep:
  size:
    - {dtype: f32, n: 0}
    - {dtype: f32, n: 1}
    - {dtype: f32, n: 37}
    - {dtype: f16, n: 24}
    - {dtype: bf16, n: 131}
vars: {dtype: "{{ size.dtype }}"}
tensors:
  planar: [2, 3, 5, size.n]
  interleaved: {shape: [1, 3, size.n, 2], layout: nhwc, fill: {normal: 2}}
steps:
  - tensor_to_image: {x: planar, a: 127.5, b: 127.5, reverse_channels: true}
    out: y
  - tensor_to_image: {x: interleaved, a: 200}
    out: saturated
