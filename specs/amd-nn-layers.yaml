# yaml-language-server: $schema=../schemas/spec.schema.json
name: amd-nn-layers
description: >-
  Each of the 39 layers of MIVisionX amd_nn, as a step with the layer's name.
  Run it with --steps. `--set size=8` makes it small, and `--set dtype=f16` gives amd_nn's other type.
vars:
  size: 64  # The images' side. The other sizes follow it.
  n: "{{ cdiv(size, 8) }}"
  c: "{{ size }}"
  half: "{{ size // 2 }}"
  anchors: "{{ 4 * size * size }}"

tensors:
  picture: [n, size, size, 3]
  x: [n, c, size, size]
  y: [n, c, size, size]
  positive: {shape: [n, c, size, size], fill: {uniform: [0.1, 4]}}
  filters: [c, c, 3, 3]
  weights: [10 * c, c * half * half]
  bias: [c]
  gain: [c]
  mean: [c]
  variance: [c]
  left: [16 * size, 16 * size]
  right: [16 * size, 16 * size]
  rois: [4 * size, 5]
  table: {shape: [256], dtype: u8, fill: {integers: [0, 255]}}
  channels: [half]
  loc: [n, 4 * anchors]
  conf: [n, 5 * anchors]
  boxes: [n, size * size, 4]
  scores: [n, 5, size * size]

steps:
  - image_to_tensor: {x: picture, a: 1 / 128, b: -1, reverse_channels: true}
    out: image_tensor_converter
  - tensor_to_image: {x: image_tensor_converter, a: 128, b: 128, reverse_channels: true}
    out: tensor_image_converter
  - table_lookup: {x: picture, table: table}
    out: tensor_table_lookup

  - conv: {x: x, w: filters, bias: bias, padding: 1, activation: leaky_relu}
    out: convolution
  - batch_norm: {x: convolution, scale: gain, bias: bias, mean: mean, variance: variance}
    out: batch_normalization
  - scale: {x: batch_normalization, scale: gain, bias: bias}
    out: scale
  - activation: {x: scale, kind: relu}
    out: activation
  - lrn: {x: activation, size: 5}
    out: normalization
  - lrn: {x: activation, size: 3, region: within_channel}
    out: local_response_normalization
  - pool: {x: normalization, kind: max, window: 2, stride: 2}
    out: pooling
  - conv_transpose: {x: pooling, w: filters, bias: bias, stride: 2, padding: 1}
    out: deconvolution
  - fully_connected: {x: pooling, w: weights}
    out: fully_connected
  - softmax: {x: fully_connected, axis: 1}
    out: softmax
  - topk: {x: softmax, k: 5}
    out: [topk, topk_indices]
  - roi_pool: {x: x, rois: rois, pooled_shape: 7}
    out: roi_pooling
  - gemm: {a: left, b: right, trans_b: true}
    out: tensor_matrix_multiply

  - add: {a: x, b: y}
    out: tensor_add
  - sub: {a: x, b: y}
    out: tensor_subtract
  - mul: {a: x, b: y}
    out: tensor_multiply
  - min: {a: x, b: y}
    out: tensor_min
  - max: {a: x, b: y}
    out: tensor_max
  - exp: {x: x}
    out: tensor_exp
  - log: {x: positive}
    out: tensor_log
  - compare: {a: x, b: y, mode: less}
    out: tensor_compare
  - cast: {x: positive, out_dtype: i32}
    out: cast
  - argmax: {x: x, axis: 1, out_dtype: i16}
    out: argmax
  - reduce: {x: x, kind: min, axes: [2, 3]}
    out: reduce_min

  - concat: {inputs: [x, y], axis: 1}
    out: concat
  - split: {x: concat, axis: 1, sizes: [half, 2 * c - half]}
    out: [slice, slice_rest]
  - permute: {x: x, axes: [0, 2, 3, 1]}
    out: permute
  - reshape: {x: permute, shape: [0, -1]}
    out: reshape
  - upsample: {x: pooling, scales: 2}
    out: upsample_nearest
  - tile: {x: pooling, repeats: [1, 1, 2, 2]}
    out: tile
  - crop: {x: x, like: pooling, offset: 1}
    out: crop
  - crop_and_resize: {x: x, left: 1, top: 1, width: half, height: half, scale: 2, mode: bilinear}
    out: crop_and_resize
  - gather: {x: x, indices: channels, axis: 1}
    out: gather

  - prior_box: {x: x, img_size: 300, min_size: 30, max_size: 60, aspect_ratio: 2, variance: [0.1, 0.1, 0.2, 0.2]}
    out: prior_box
  - detection_output:
      loc: loc
      conf: conf
      priors: prior_box
      num_classes: 5
      code_type: center_size
      nms_threshold: 0.45
      top_k: 400
      keep_top_k: 200
    out: [detection_output, detections]
  - nms: {boxes: boxes, scores: scores, max_output_boxes_per_class: 100, iou_threshold: 0.5}
    out: [nms, selections]
