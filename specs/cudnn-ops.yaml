# yaml-language-server: $schema=../schemas/spec.schema.json
name: cudnn-ops
description: Each of cuDNN's classic ops on one batch of images, forward and backward, as cudnn_scope times them
sweep:
  op:
    - {name: conv, type: conv}
    - {name: conv_bias_relu, type: fused, only: forward}
    - {name: conv_filter, type: filter, only: backward}
    - {name: conv_bias, type: bias, only: backward}
    - {name: sigmoid, type: activation}
    - {name: relu, type: activation}
    - {name: tanh, type: activation}
    - {name: clipped_relu, type: activation}
    - {name: elu, type: activation}
    - {name: identity, type: activation}
    - {name: batch_norm, type: inference, mode: spatial, only: forward}
    - {name: batch_norm_per_activation, type: inference, mode: per_activation, only: forward}
    - {name: batch_norm_training, type: training, mode: spatial}
    - {name: batch_norm_training_per_activation, type: training, mode: per_activation}
    - {name: max_pool, type: pool, kind: max, counts_padding: false}
    - {name: average_pool, type: pool, kind: average, counts_padding: false}
    - {name: average_pool_with_padding, type: pool, kind: average, counts_padding: true}
    - {name: softmax_channel, type: softmax, per: channel, log: false}
    - {name: softmax_instance, type: softmax, per: instance, log: false}
    - {name: log_softmax_channel, type: softmax, per: channel, log: true}
    - {name: log_softmax_instance, type: softmax, per: instance, log: true}
    - {name: dropout, type: dropout}
    - {name: add_bias, type: add_bias, only: forward}
    - {name: scale, type: scale, only: forward}
    - {name: add, type: add, only: forward}
    - {name: mul, type: mul, only: forward}
    - {name: min, type: min, only: forward}
    - {name: max, type: max, only: forward}
    - {name: sqrt, type: sqrt, only: forward}
    - {name: not, type: not, only: forward}
    - {name: gemm, type: product, only: forward}
    - {name: gemv, type: product, only: forward}
  direction: [forward, backward]

vars:
  batch: 32
  channels: 128
  size: 28 # the images' side
  dtype: f32
  layout: nchw
  forward: "{{ op.type if direction == 'forward' else '' }}"
  backward: "{{ op.type if direction == 'backward' else '' }}"
  images: "{{ [batch, channels, size, size] }}"
  filters: "{{ [channels, channels, 3, 3] }}"
  scores: "{{ [batch, channels * size * size] if op.per | default('') == 'instance' else images }}"
  statistics: "{{ images[1:] if op.mode | default('') == 'per_activation' else [channels] }}"
  # A gradient that needs the forward pass's results runs that pass first, outside the time.
  directions: {forward: {untimed: false}, backward: {untimed: true}}
  untimed: "{{ directions[direction].untimed }}"
where:
  - direction == op.only | default(direction)

tensors:
  x: images
  other: images
  dy: images
  w: {shape: filters, static: true}
  bias: [channels]
  column: [channels, 1, 1]
  gain: {shape: statistics, dtype: f32}
  shift: {shape: statistics, dtype: f32}
  mean: {shape: statistics, dtype: f32}
  variance: {shape: statistics, dtype: f32}
  dpooled: [batch, channels, "cdiv(size, 2)", "cdiv(size, 2)"]
  logits: scores
  dscores: scores
  features: ["1 if op.name == 'gemv' else batch", 16 * channels]
  dense: {shape: [1000, 16 * channels], static: true}

steps:
  - {if: forward == "conv", out: y, conv: {x: x, w: w, padding: 1}}
  - {if: forward == "fused", out: y, conv: {x: x, w: w, padding: 1, bias: bias, activation: relu}}
  - {if: backward == "conv", out: dx, conv_backward_data: {dy: dy, w: w, x_shape: images, padding: 1}}
  - {if: backward == "filter", out: dw, conv_backward_filter: {x: x, dy: dy, w_shape: filters, padding: 1}}
  - {if: backward == "bias", out: dbias, conv_backward_bias: {dy: dy}}

  - {if: op.type == "activation", setup: untimed, out: y, activation: {x: x, kind: "{{ op.name }}"}}
  - {if: backward == "activation", out: dx, activation_backward: {y: y, dy: dy, kind: "{{ op.name }}"}}

  - if: forward == "inference"
    batch_norm: {x: x, scale: gain, bias: shift, mean: mean, variance: variance, mode: "{{ op.mode }}"}
    out: y
  - if: op.type == "training"
    setup: untimed
    batch_norm: {x: x, scale: gain, bias: shift, training: true, mode: "{{ op.mode }}"}
    out: [y, centre, inverse]
  - if: backward == "training"
    batch_norm_backward: {x: x, dy: dy, scale: gain, mean: centre, inverse_deviation: inverse, mode: "{{ op.mode }}"}
    out: [dx, dgain, dshift]

  - if: op.type == "pool"
    setup: untimed
    pool: {x: x, kind: "{{ op.kind }}", window: 3, stride: 2, padding: 1, count_include_pad: op.counts_padding}
    out: y
  - if: backward == "pool"
    pool_backward:
      {x: x, y: y, dy: dpooled, kind: "{{ op.kind }}", window: 3, stride: 2, padding: 1, count_include_pad: op.counts_padding}
    out: dx

  - {if: op.type == "softmax", setup: untimed, out: y, softmax: {x: logits, axis: 1, log: op.log}}
  - {if: backward == "softmax", out: dx, softmax_backward: {y: y, dy: dscores, axis: 1, log: op.log}}
  - {if: op.type == "dropout", setup: untimed, out: [y, mask], dropout: {x: x}}
  - {if: backward == "dropout", out: dx, dropout_backward: {dy: dy, mask: mask}}

  - {if: forward == "add_bias", out: y, add: {a: x, b: column}}
  - {if: forward == "scale", out: y, mul: {a: x, b: 0.5}}
  - {if: forward == "add", out: y, add: {a: x, b: other}}
  - {if: forward == "mul", out: y, mul: {a: x, b: other}}
  - {if: forward == "min", out: y, min: {a: x, b: other}}
  - {if: forward == "max", out: y, max: {a: x, b: other}}
  - {if: forward == "sqrt", out: y, sqrt: {x: x}}
  - {if: forward == "not", out: y, not: {x: x}}
  - {if: forward == "product", out: y, gemm: {a: features, b: dense, trans_b: true}}

report: {metric: bandwidth}
