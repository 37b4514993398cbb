# yaml-language-server: $schema=../schemas/spec.schema.json
name: conv-algorithms
description: Which algorithm and layout is fastest for a 3×3 convolution here?
sweep:
  dtype: [f32, f16]
  layout: [nchw, nhwc]
vars:
  batch: 32
  channels: 128
  size: 28

tensors:
  x: [batch, channels, size, size]
  w: {shape: [channels, channels, 3, 3], static: true}

steps:
  # Each of the library's algorithms becomes a row, with its workspace and its error.
  - conv: {x: x, w: w, padding: 1}
    out: y
    algo: all

report: {compare: layout, baseline: nchw}
