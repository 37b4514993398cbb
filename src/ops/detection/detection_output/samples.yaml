name: detection-output-sizes
sweep:
  size:
    - {dtype: f32, images: 0, n: 7}
    - {dtype: f32, images: 2, n: 0}
    - {dtype: f32, images: 1, n: 1}
    - {dtype: f16, images: 2, n: 7}
    - {dtype: bf16, images: 3, n: 131}
vars: {dtype: "{{ size.dtype }}"}
tensors:
  cells: [1, 1, 1, size.n]
  loc: [size.images, 12 * size.n]
  conf: [size.images, 3 * size.n, 5]
steps:
  - prior_box: {x: cells, img_size: 100, min_size: 30, aspect_ratio: 2, variance: [0.1, 0.1, 0.2, 0.2]}
    out: priors
  - detection_output: {loc: loc, conf: conf, priors: priors, num_classes: 5, code_type: center_size,
      nms_threshold: 0.45, top_k: 41, keep_top_k: 23, confidence_threshold: 0.1}
    out: [found, count]
---
name: detection-output-options
sweep: {code: [corner, center_size, corner_size], encoded: [false, true]}
tensors:
  loc: {shape: [2, 37, 3, 4], fill: {uniform: [-0.2, 0.2]}}
  conf: {shape: [2, 37, 3], fill: {integers: [0, 9]}}
  priors: [1, 2, 148]
steps:
  - detection_output: {loc: loc, conf: conf, priors: priors, num_classes: 3, code_type: "{{ code }}",
      share_location: false, background_label_id: -1, nms_threshold: 0.7, eta: 0.9, variance_encoded_in_target: encoded}
    out: found
