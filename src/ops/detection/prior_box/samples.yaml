name: prior-box-sizes
sweep:
  size:
    - {dtype: f32, n: 0}
    - {dtype: f32, n: 1}
    - {dtype: f16, n: 7}
    - {dtype: bf16, n: 37}
    - {dtype: f64, n: 5}
vars: {dtype: "{{ size.dtype }}"}
tensors:
  x: [1, 2, 3, size.n]
  image: [1, 3, 30, 47]
steps:
  - prior_box: {x: x, image: image, min_size: [6, 10], max_size: [11, 20], aspect_ratio: [2, 3], variance: [0.1, 0.1, 0.2, 0.2]}
    out: many
  - prior_box: {x: x, img_size: 32, min_size: 12.5, aspect_ratio: 2, flip: false, clip: true, step: [8, 4], offset: 0.25}
    out: few
