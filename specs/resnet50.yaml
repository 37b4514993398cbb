# yaml-language-server: $schema=../schemas/spec.schema.json
name: resnet50
description: >-
  ResNet-50 v1.5 as one sequence, for inference, with the batch norms folded into the convolutions.
  The weights are seeded, and a stage's repeated blocks share theirs.
sweep:
  batch: [1, 32]
vars:
  dtype: f32
  layout: nchw
  size: 224 # the images' side
  channel_multiple: 1 # pads every count of channels, as tensor cores like
  c3: "{{ round_up(3, channel_multiple) }}"
  c64: "{{ round_up(64, channel_multiple) }}"
  c128: "{{ round_up(128, channel_multiple) }}"
  c256: "{{ round_up(256, channel_multiple) }}"
  c512: "{{ round_up(512, channel_multiple) }}"
  c1024: "{{ round_up(1024, channel_multiple) }}"
  c2048: "{{ round_up(2048, channel_multiple) }}"
  c1000: "{{ round_up(1000, channel_multiple) }}"

tensors:
  images: [batch, c3, size, size]
  stem: {shape: [c64, c3, 7, 7], static: true}
  s1_shortcut: {shape: [c256, c64, 1, 1], static: true}
  s1_first: {shape: [c64, c64, 1, 1], static: true}
  s1_narrow: {shape: [c64, c256, 1, 1], static: true}
  s1_3x3: {shape: [c64, c64, 3, 3], static: true}
  s1_widen: {shape: [c256, c64, 1, 1], static: true}
  s2_shortcut: {shape: [c512, c256, 1, 1], static: true}
  s2_first: {shape: [c128, c256, 1, 1], static: true}
  s2_narrow: {shape: [c128, c512, 1, 1], static: true}
  s2_3x3: {shape: [c128, c128, 3, 3], static: true}
  s2_widen: {shape: [c512, c128, 1, 1], static: true}
  s3_shortcut: {shape: [c1024, c512, 1, 1], static: true}
  s3_first: {shape: [c256, c512, 1, 1], static: true}
  s3_narrow: {shape: [c256, c1024, 1, 1], static: true}
  s3_3x3: {shape: [c256, c256, 3, 3], static: true}
  s3_widen: {shape: [c1024, c256, 1, 1], static: true}
  s4_shortcut: {shape: [c2048, c1024, 1, 1], static: true}
  s4_first: {shape: [c512, c1024, 1, 1], static: true}
  s4_narrow: {shape: [c512, c2048, 1, 1], static: true}
  s4_3x3: {shape: [c512, c512, 3, 3], static: true}
  s4_widen: {shape: [c2048, c512, 1, 1], static: true}
  classifier: {shape: [c1000, c2048], static: true}
  b64: {shape: [c64], static: true}
  b128: {shape: [c128], static: true}
  b256: {shape: [c256], static: true}
  b512: {shape: [c512], static: true}
  b1024: {shape: [c1024], static: true}
  b2048: {shape: [c2048], static: true}
  b1000: {shape: [c1000], static: true}

steps:
  - {out: x, name: stem, conv: {x: images, w: stem, bias: b64, stride: 2, padding: 3, activation: relu}}
  - {out: x, name: max_pool, pool: {x: x, kind: max, window: 3, stride: 2, padding: 1}}

  - {out: skip, name: stage1_shortcut, conv: {x: x, w: s1_shortcut, bias: b256}}
  - {out: y, name: stage1_first, conv: {x: x, w: s1_first, bias: b64, activation: relu}}
  - {out: y, name: stage1_3x3, conv: {x: y, w: s1_3x3, bias: b64, padding: 1, activation: relu}}
  - {out: x, name: stage1_widen, conv: {x: y, w: s1_widen, bias: b256, residual: skip, activation: relu}}
  - repeat: 2
    steps:
      - {out: y, name: stage1_narrow, conv: {x: x, w: s1_narrow, bias: b64, activation: relu}}
      - {out: y, name: stage1_3x3, conv: {x: y, w: s1_3x3, bias: b64, padding: 1, activation: relu}}
      - {out: x, name: stage1_widen, conv: {x: y, w: s1_widen, bias: b256, residual: x, activation: relu}}

  - {out: skip, name: stage2_shortcut, conv: {x: x, w: s2_shortcut, bias: b512, stride: 2}}
  - {out: y, name: stage2_first, conv: {x: x, w: s2_first, bias: b128, activation: relu}}
  - {out: y, name: stage2_down, conv: {x: y, w: s2_3x3, bias: b128, stride: 2, padding: 1, activation: relu}}
  - {out: x, name: stage2_widen, conv: {x: y, w: s2_widen, bias: b512, residual: skip, activation: relu}}
  - repeat: 3
    steps:
      - {out: y, name: stage2_narrow, conv: {x: x, w: s2_narrow, bias: b128, activation: relu}}
      - {out: y, name: stage2_3x3, conv: {x: y, w: s2_3x3, bias: b128, padding: 1, activation: relu}}
      - {out: x, name: stage2_widen, conv: {x: y, w: s2_widen, bias: b512, residual: x, activation: relu}}

  - {out: skip, name: stage3_shortcut, conv: {x: x, w: s3_shortcut, bias: b1024, stride: 2}}
  - {out: y, name: stage3_first, conv: {x: x, w: s3_first, bias: b256, activation: relu}}
  - {out: y, name: stage3_down, conv: {x: y, w: s3_3x3, bias: b256, stride: 2, padding: 1, activation: relu}}
  - {out: x, name: stage3_widen, conv: {x: y, w: s3_widen, bias: b1024, residual: skip, activation: relu}}
  - repeat: 5
    steps:
      - {out: y, name: stage3_narrow, conv: {x: x, w: s3_narrow, bias: b256, activation: relu}}
      - {out: y, name: stage3_3x3, conv: {x: y, w: s3_3x3, bias: b256, padding: 1, activation: relu}}
      - {out: x, name: stage3_widen, conv: {x: y, w: s3_widen, bias: b1024, residual: x, activation: relu}}

  - {out: skip, name: stage4_shortcut, conv: {x: x, w: s4_shortcut, bias: b2048, stride: 2}}
  - {out: y, name: stage4_first, conv: {x: x, w: s4_first, bias: b512, activation: relu}}
  - {out: y, name: stage4_down, conv: {x: y, w: s4_3x3, bias: b512, stride: 2, padding: 1, activation: relu}}
  - {out: x, name: stage4_widen, conv: {x: y, w: s4_widen, bias: b2048, residual: skip, activation: relu}}
  - repeat: 2
    steps:
      - {out: y, name: stage4_narrow, conv: {x: x, w: s4_narrow, bias: b512, activation: relu}}
      - {out: y, name: stage4_3x3, conv: {x: y, w: s4_3x3, bias: b512, padding: 1, activation: relu}}
      - {out: x, name: stage4_widen, conv: {x: y, w: s4_widen, bias: b2048, residual: x, activation: relu}}

  - {out: x, name: average_pool, pool: {x: x, kind: average, global: true}}
  - {out: logits, fully_connected: {x: x, w: classifier, bias: b1000}}
