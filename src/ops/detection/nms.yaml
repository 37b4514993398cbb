name: nms-sizes
sweep:
  size:
    - {dtype: f32, images: 0, n: 7}
    - {dtype: f32, images: 2, n: 0}
    - {dtype: f32, images: 1, n: 1}
    - {dtype: f32, images: 2, n: 131}
    - {dtype: f16, images: 2, n: 37}
    - {dtype: bf16, images: 1, n: 1031}
vars: {dtype: "{{ size.dtype }}"}
tensors:
  boxes: [size.images, size.n, 4]
  scores: [size.images, 3, size.n]
steps:
  - nms: {boxes: boxes, scores: scores, max_output_boxes_per_class: 71, iou_threshold: 0.5, score_threshold: 0.2}
    out: [kept, count]
  - nms: {boxes: boxes, scores: scores, max_output_boxes_per_class: 5, center_point_box: true}
    out: apart
---
name: nms-at-the-threshold
description: Whole coordinates and scores give ties, empty boxes and overlaps of exactly 2/5.
tensors:
  boxes: {shape: [2, 67, 4], fill: {integers: [0, 6]}}
  scores: {shape: [2, 2, 67], fill: {integers: [0, 9]}}
steps:
  - nms: {boxes: boxes, scores: scores, max_output_boxes_per_class: 67, iou_threshold: 0.4, score_threshold: 1}
    out: [kept, count]
