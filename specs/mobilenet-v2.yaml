# yaml-language-server: $schema=../schemas/spec.schema.json
name: mobilenet-v2
description: >-
  MobileNet-v2 as one sequence, for inference, with the batch norms folded into the convolutions.
  The weights are seeded, and layers of one shape share theirs.
sweep:
  batch: [1, 32]
vars:
  dtype: f32
  layout: nchw
  size: 224 # the images' side
  channel_multiple: 1 # pads every count of channels, as tensor cores like
  c3: "{{ round_up(3, channel_multiple) }}"
  c16: "{{ round_up(16, channel_multiple) }}"
  c24: "{{ round_up(24, channel_multiple) }}"
  c32: "{{ round_up(32, channel_multiple) }}"
  c64: "{{ round_up(64, channel_multiple) }}"
  c96: "{{ round_up(96, channel_multiple) }}"
  c144: "{{ round_up(144, channel_multiple) }}"
  c160: "{{ round_up(160, channel_multiple) }}"
  c192: "{{ round_up(192, channel_multiple) }}"
  c320: "{{ round_up(320, channel_multiple) }}"
  c384: "{{ round_up(384, channel_multiple) }}"
  c576: "{{ round_up(576, channel_multiple) }}"
  c960: "{{ round_up(960, channel_multiple) }}"
  c1000: "{{ round_up(1000, channel_multiple) }}"
  c1280: "{{ round_up(1280, channel_multiple) }}"

tensors:
  images: [batch, c3, size, size]
  stem: {shape: [c32, c3, 3, 3], static: true}
  d32: {shape: [c32, 1, 3, 3], static: true}
  w32_16: {shape: [c16, c32, 1, 1], static: true}
  w16_96: {shape: [c96, c16, 1, 1], static: true}
  d96: {shape: [c96, 1, 3, 3], static: true}
  w96_24: {shape: [c24, c96, 1, 1], static: true}
  w24_144: {shape: [c144, c24, 1, 1], static: true}
  d144: {shape: [c144, 1, 3, 3], static: true}
  w144_24: {shape: [c24, c144, 1, 1], static: true}
  w144_32: {shape: [c32, c144, 1, 1], static: true}
  w32_192: {shape: [c192, c32, 1, 1], static: true}
  d192: {shape: [c192, 1, 3, 3], static: true}
  w192_32: {shape: [c32, c192, 1, 1], static: true}
  w192_64: {shape: [c64, c192, 1, 1], static: true}
  w64_384: {shape: [c384, c64, 1, 1], static: true}
  d384: {shape: [c384, 1, 3, 3], static: true}
  w384_64: {shape: [c64, c384, 1, 1], static: true}
  w384_96: {shape: [c96, c384, 1, 1], static: true}
  w96_576: {shape: [c576, c96, 1, 1], static: true}
  d576: {shape: [c576, 1, 3, 3], static: true}
  w576_96: {shape: [c96, c576, 1, 1], static: true}
  w576_160: {shape: [c160, c576, 1, 1], static: true}
  w160_960: {shape: [c960, c160, 1, 1], static: true}
  d960: {shape: [c960, 1, 3, 3], static: true}
  w960_160: {shape: [c160, c960, 1, 1], static: true}
  w960_320: {shape: [c320, c960, 1, 1], static: true}
  w320_1280: {shape: [c1280, c320, 1, 1], static: true}
  classifier: {shape: [c1000, c1280], static: true}
  b16: {shape: [c16], static: true}
  b24: {shape: [c24], static: true}
  b32: {shape: [c32], static: true}
  b64: {shape: [c64], static: true}
  b96: {shape: [c96], static: true}
  b144: {shape: [c144], static: true}
  b160: {shape: [c160], static: true}
  b192: {shape: [c192], static: true}
  b320: {shape: [c320], static: true}
  b384: {shape: [c384], static: true}
  b576: {shape: [c576], static: true}
  b960: {shape: [c960], static: true}
  b1000: {shape: [c1000], static: true}
  b1280: {shape: [c1280], static: true}

steps:
  - {out: x, name: stem, conv: {x: images, w: stem, bias: b32, stride: 2, padding: 1, activation: clipped_relu, activation_alpha: 6}}
  - {out: y, name: depthwise32, conv: {x: x, w: d32, bias: b32, groups: c32, padding: 1, activation: clipped_relu, activation_alpha: 6}}
  - {out: x, name: project16, conv: {x: y, w: w32_16, bias: b16}}

  - {out: y, name: expand96, conv: {x: x, w: w16_96, bias: b96, activation: clipped_relu, activation_alpha: 6}}
  - {out: y, name: depthwise96, conv: {x: y, w: d96, bias: b96, groups: c96, stride: 2, padding: 1, activation: clipped_relu, activation_alpha: 6}}
  - {out: x, name: project24, conv: {x: y, w: w96_24, bias: b24}}
  - {out: y, name: expand144, conv: {x: x, w: w24_144, bias: b144, activation: clipped_relu, activation_alpha: 6}}
  - {out: y, name: depthwise144, conv: {x: y, w: d144, bias: b144, groups: c144, padding: 1, activation: clipped_relu, activation_alpha: 6}}
  - {out: x, name: project24, conv: {x: y, w: w144_24, bias: b24, residual: x}}

  - {out: y, name: expand144, conv: {x: x, w: w24_144, bias: b144, activation: clipped_relu, activation_alpha: 6}}
  - {out: y, name: depthwise144, conv: {x: y, w: d144, bias: b144, groups: c144, stride: 2, padding: 1, activation: clipped_relu, activation_alpha: 6}}
  - {out: x, name: project32, conv: {x: y, w: w144_32, bias: b32}}
  - repeat: 2
    steps:
      - {out: y, name: expand192, conv: {x: x, w: w32_192, bias: b192, activation: clipped_relu, activation_alpha: 6}}
      - {out: y, name: depthwise192, conv: {x: y, w: d192, bias: b192, groups: c192, padding: 1, activation: clipped_relu, activation_alpha: 6}}
      - {out: x, name: project32, conv: {x: y, w: w192_32, bias: b32, residual: x}}

  - {out: y, name: expand192, conv: {x: x, w: w32_192, bias: b192, activation: clipped_relu, activation_alpha: 6}}
  - {out: y, name: depthwise192, conv: {x: y, w: d192, bias: b192, groups: c192, stride: 2, padding: 1, activation: clipped_relu, activation_alpha: 6}}
  - {out: x, name: project64, conv: {x: y, w: w192_64, bias: b64}}
  - repeat: 3
    steps:
      - {out: y, name: expand384, conv: {x: x, w: w64_384, bias: b384, activation: clipped_relu, activation_alpha: 6}}
      - {out: y, name: depthwise384, conv: {x: y, w: d384, bias: b384, groups: c384, padding: 1, activation: clipped_relu, activation_alpha: 6}}
      - {out: x, name: project64, conv: {x: y, w: w384_64, bias: b64, residual: x}}

  - {out: y, name: expand384, conv: {x: x, w: w64_384, bias: b384, activation: clipped_relu, activation_alpha: 6}}
  - {out: y, name: depthwise384, conv: {x: y, w: d384, bias: b384, groups: c384, padding: 1, activation: clipped_relu, activation_alpha: 6}}
  - {out: x, name: project96, conv: {x: y, w: w384_96, bias: b96}}
  - repeat: 2
    steps:
      - {out: y, name: expand576, conv: {x: x, w: w96_576, bias: b576, activation: clipped_relu, activation_alpha: 6}}
      - {out: y, name: depthwise576, conv: {x: y, w: d576, bias: b576, groups: c576, padding: 1, activation: clipped_relu, activation_alpha: 6}}
      - {out: x, name: project96, conv: {x: y, w: w576_96, bias: b96, residual: x}}

  - {out: y, name: expand576, conv: {x: x, w: w96_576, bias: b576, activation: clipped_relu, activation_alpha: 6}}
  - {out: y, name: depthwise576, conv: {x: y, w: d576, bias: b576, groups: c576, stride: 2, padding: 1, activation: clipped_relu, activation_alpha: 6}}
  - {out: x, name: project160, conv: {x: y, w: w576_160, bias: b160}}
  - repeat: 2
    steps:
      - {out: y, name: expand960, conv: {x: x, w: w160_960, bias: b960, activation: clipped_relu, activation_alpha: 6}}
      - {out: y, name: depthwise960, conv: {x: y, w: d960, bias: b960, groups: c960, padding: 1, activation: clipped_relu, activation_alpha: 6}}
      - {out: x, name: project160, conv: {x: y, w: w960_160, bias: b160, residual: x}}

  - {out: y, name: expand960, conv: {x: x, w: w160_960, bias: b960, activation: clipped_relu, activation_alpha: 6}}
  - {out: y, name: depthwise960, conv: {x: y, w: d960, bias: b960, groups: c960, padding: 1, activation: clipped_relu, activation_alpha: 6}}
  - {out: x, name: project320, conv: {x: y, w: w960_320, bias: b320}}

  - {out: x, name: expand1280, conv: {x: x, w: w320_1280, bias: b1280, activation: clipped_relu, activation_alpha: 6}}
  - {out: x, name: average_pool, pool: {x: x, kind: average, global: true}}
  - {out: logits, fully_connected: {x: x, w: classifier, bias: b1000}}
