# yaml-language-server: $schema=../schemas/spec.schema.json
name: resnet50-layers
description: The 23 distinct convolutions among the 53 of ResNet-50 v1.5, weighted by their counts
sweep:
  # In v1.5 a stage halves the image in its first 3×3 layer. Stage 1's shortcut is one more "widen".
  layer:
    - {name: stem, count: 1, c: 3, k: 64, size: 224, taps: 7, stride: 2}
    - {name: stage1_first, count: 1, c: 64, k: 64, size: 56, taps: 1, stride: 1}
    - {name: stage1_narrow, count: 2, c: 256, k: 64, size: 56, taps: 1, stride: 1}
    - {name: stage1_3x3, count: 3, c: 64, k: 64, size: 56, taps: 3, stride: 1}
    - {name: stage1_widen, count: 4, c: 64, k: 256, size: 56, taps: 1, stride: 1}
    - {name: stage2_first, count: 1, c: 256, k: 128, size: 56, taps: 1, stride: 1}
    - {name: stage2_down, count: 1, c: 128, k: 128, size: 56, taps: 3, stride: 2}
    - {name: stage2_shortcut, count: 1, c: 256, k: 512, size: 56, taps: 1, stride: 2}
    - {name: stage2_narrow, count: 3, c: 512, k: 128, size: 28, taps: 1, stride: 1}
    - {name: stage2_3x3, count: 3, c: 128, k: 128, size: 28, taps: 3, stride: 1}
    - {name: stage2_widen, count: 4, c: 128, k: 512, size: 28, taps: 1, stride: 1}
    - {name: stage3_first, count: 1, c: 512, k: 256, size: 28, taps: 1, stride: 1}
    - {name: stage3_down, count: 1, c: 256, k: 256, size: 28, taps: 3, stride: 2}
    - {name: stage3_shortcut, count: 1, c: 512, k: 1024, size: 28, taps: 1, stride: 2}
    - {name: stage3_narrow, count: 5, c: 1024, k: 256, size: 14, taps: 1, stride: 1}
    - {name: stage3_3x3, count: 5, c: 256, k: 256, size: 14, taps: 3, stride: 1}
    - {name: stage3_widen, count: 6, c: 256, k: 1024, size: 14, taps: 1, stride: 1}
    - {name: stage4_first, count: 1, c: 1024, k: 512, size: 14, taps: 1, stride: 1}
    - {name: stage4_down, count: 1, c: 512, k: 512, size: 14, taps: 3, stride: 2}
    - {name: stage4_shortcut, count: 1, c: 1024, k: 2048, size: 14, taps: 1, stride: 2}
    - {name: stage4_narrow, count: 2, c: 2048, k: 512, size: 7, taps: 1, stride: 1}
    - {name: stage4_3x3, count: 2, c: 512, k: 512, size: 7, taps: 3, stride: 1}
    - {name: stage4_widen, count: 3, c: 512, k: 2048, size: 7, taps: 1, stride: 1}

# Compare any of these, as in `--set layout=nchw,nhwc` or `--set channel_multiple=1,8`.
vars:
  batch: 32
  dtype: f32
  layout: nchw
  channel_multiple: 1 # pads the channels and the filters, as tensor cores like; only the stem grows at 8
  fused: false # true adds a bias and ReLU
weight: layer.count

tensors:
  x: [batch, "round_up(layer.c, channel_multiple)", layer.size, layer.size]
  w:
    shape:
      - round_up(layer.k, channel_multiple)
      - round_up(layer.c, channel_multiple)
      - layer.taps
      - layer.taps
    static: true
  bias: {shape: ["round_up(layer.k, channel_multiple)"], static: true}

steps:
  - if: not fused
    conv: {x: x, w: w, stride: layer.stride, padding: layer.taps // 2}
    out: y
  - if: fused
    conv: {x: x, w: w, stride: layer.stride, padding: layer.taps // 2, bias: bias, activation: relu}
    out: y
