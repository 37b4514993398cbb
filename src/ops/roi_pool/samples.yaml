name: roi_pool-sizes
sweep:
  size:
    - {dtype: f32, layout: nchw, regions: 0, c: 3, h: 5}
    - {dtype: f32, layout: nchw, regions: 1, c: 1, h: 1}
    - {dtype: f16, layout: nhwc, regions: 13, c: 37, h: 11}
    - {dtype: bf16, layout: nchw, regions: 17, c: 5, h: 23}
vars: {dtype: "{{ size.dtype }}", layout: "{{ size.layout }}"}
tensors:
  x: [2, size.c, size.h, size.h + 2]
  rois: [size.regions, 5]
steps:
  - roi_pool: {x: x, rois: rois, pooled_shape: [3, 2], spatial_scale: 0.25}
    out: y
---
name: roi_pool-outside
description: Regions that leave the image, lie beside it, and are upside down.
tensors:
  x: [2, 3, 7, 9]
  rois: {shape: [4, 5], values: [0, -4.5, -2, 3.5, 20, 1, 30, 30, 40, 40, 1, 5, 5, 2, 2, -1, 0, 0, 8, 6]}
steps:
  - roi_pool: {x: x, rois: rois, pooled_shape: 4}
    out: y
