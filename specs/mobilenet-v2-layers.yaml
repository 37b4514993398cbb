# yaml-language-server: $schema=../schemas/spec.schema.json
name: mobilenet-v2-layers
description: The 30 distinct convolutions among the 52 of MobileNet-v2, weighted by their counts
sweep:
  layer:
    - {name: stem, count: 1, c: 3, k: 32, size: 224, taps: 3, stride: 2}
    - {name: depthwise32, count: 1, c: 32, k: 32, size: 112, taps: 3, stride: 1}
    - {name: project32_16, count: 1, c: 32, k: 16, size: 112, taps: 1, stride: 1}
    - {name: expand96, count: 1, c: 16, k: 96, size: 112, taps: 1, stride: 1}
    - {name: depthwise96_down, count: 1, c: 96, k: 96, size: 112, taps: 3, stride: 2}
    - {name: project96_24, count: 1, c: 96, k: 24, size: 56, taps: 1, stride: 1}
    - {name: expand144, count: 2, c: 24, k: 144, size: 56, taps: 1, stride: 1}
    - {name: depthwise144, count: 1, c: 144, k: 144, size: 56, taps: 3, stride: 1}
    - {name: project144_24, count: 1, c: 144, k: 24, size: 56, taps: 1, stride: 1}
    - {name: depthwise144_down, count: 1, c: 144, k: 144, size: 56, taps: 3, stride: 2}
    - {name: project144_32, count: 1, c: 144, k: 32, size: 28, taps: 1, stride: 1}
    - {name: expand192, count: 3, c: 32, k: 192, size: 28, taps: 1, stride: 1}
    - {name: depthwise192, count: 2, c: 192, k: 192, size: 28, taps: 3, stride: 1}
    - {name: project192_32, count: 2, c: 192, k: 32, size: 28, taps: 1, stride: 1}
    - {name: depthwise192_down, count: 1, c: 192, k: 192, size: 28, taps: 3, stride: 2}
    - {name: project192_64, count: 1, c: 192, k: 64, size: 14, taps: 1, stride: 1}
    - {name: expand384, count: 4, c: 64, k: 384, size: 14, taps: 1, stride: 1}
    - {name: depthwise384, count: 4, c: 384, k: 384, size: 14, taps: 3, stride: 1}
    - {name: project384_64, count: 3, c: 384, k: 64, size: 14, taps: 1, stride: 1}
    - {name: project384_96, count: 1, c: 384, k: 96, size: 14, taps: 1, stride: 1}
    - {name: expand576, count: 3, c: 96, k: 576, size: 14, taps: 1, stride: 1}
    - {name: depthwise576, count: 2, c: 576, k: 576, size: 14, taps: 3, stride: 1}
    - {name: project576_96, count: 2, c: 576, k: 96, size: 14, taps: 1, stride: 1}
    - {name: depthwise576_down, count: 1, c: 576, k: 576, size: 14, taps: 3, stride: 2}
    - {name: project576_160, count: 1, c: 576, k: 160, size: 7, taps: 1, stride: 1}
    - {name: expand960, count: 3, c: 160, k: 960, size: 7, taps: 1, stride: 1}
    - {name: depthwise960, count: 3, c: 960, k: 960, size: 7, taps: 3, stride: 1}
    - {name: project960_160, count: 2, c: 960, k: 160, size: 7, taps: 1, stride: 1}
    - {name: project960_320, count: 1, c: 960, k: 320, size: 7, taps: 1, stride: 1}
    - {name: expand1280, count: 1, c: 320, k: 1280, size: 7, taps: 1, stride: 1}

# Compare any of these, as in `--set layout=nchw,nhwc` or `--set channel_multiple=1,16`.
vars:
  batch: 32
  dtype: f32
  layout: nchw
  channel_multiple: 1 # pads the channels and the filters, as tensor cores like
  fused: false # true adds a bias and ReLU6
  c: "{{ round_up(layer.c, channel_multiple) }}"
  k: "{{ round_up(layer.k, channel_multiple) }}"
  groups: "{{ c if 'depthwise' in layer.name else 1 }}"
weight: layer.count

tensors:
  x: [batch, c, layer.size, layer.size]
  w: {shape: [k, c // groups, layer.taps, layer.taps], static: true}
  bias: {shape: [k], static: true}

steps:
  - if: not fused
    conv: {x: x, w: w, groups: groups, stride: layer.stride, padding: layer.taps // 2}
    out: y
  - if: fused
    conv:
      {x: x, w: w, groups: groups, stride: layer.stride, padding: layer.taps // 2,
       bias: bias, activation: clipped_relu, activation_alpha: 6}
    out: y
