# yaml-language-server: $schema=../schemas/spec.schema.json
name: fusion
description: Does it pay to fuse a convolution with its bias and activation?
sweep:
  layer:
    - {name: early_1x1, channels: 64, size: 56, taps: 1}
    - {name: middle_3x3, channels: 128, size: 28, taps: 3}
    - {name: late_3x3, channels: 512, size: 7, taps: 3}
  form: [apart, fused]
vars:
  batch: 32
  dtype: f16
  layout: nhwc

tensors:
  x: [batch, layer.channels, layer.size, layer.size]
  w: {shape: [layer.channels, layer.channels, layer.taps, layer.taps], static: true}
  bias: [layer.channels]
  bias_image: [layer.channels, 1, 1]

steps:
  - conv: {x: x, w: w, bias: bias, padding: layer.taps // 2, activation: relu}
    out: y
    if: form == "fused"

  - conv: {x: x, w: w, padding: layer.taps // 2}
    out: sums
    if: form == "apart"
  # opseq's own maps run at the speed of memory, so that fusion has to beat the best.
  - add: {a: sums, b: bias_image}
    out: biased
    impl: builtin
    if: form == "apart"
  - activation: {x: biased, kind: relu}
    out: y
    impl: builtin
    if: form == "apart"

report: {compare: form, baseline: apart}
