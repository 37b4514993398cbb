# yaml-language-server: $schema=../schemas/spec.schema.json
name: deepbench
description: >-
  The distinct convolutions of Baidu's DeepBench. `list` is server, device or training, its three lists,
  or any, for every layer at every batch size. `direction` is forward, backward_data or backward_filter.
sweep:
  # An image is C, H, W.
  layer:
    - {name: speech1, net: speech, image: [1, 161, 700], k: 32, taps: [5, 20], pad: 0, stride: 2}
    - {name: speech2, net: speech, image: [32, 79, 341], k: 32, taps: [5, 10], pad: 0, stride: 2}
    - {name: ocr1, net: ocr, image: [1, 48, 480], k: 16, taps: [3, 3], pad: 1, stride: 1}
    - {name: ocr2, net: ocr, image: [16, 24, 240], k: 32, taps: [3, 3], pad: 1, stride: 1}
    - {name: ocr3, net: ocr, image: [32, 12, 120], k: 64, taps: [3, 3], pad: 1, stride: 1}
    - {name: ocr4, net: ocr, image: [64, 6, 60], k: 128, taps: [3, 3], pad: 1, stride: 1}
    - {name: face1, net: face, image: [3, 108, 108], k: 64, taps: [3, 3], pad: 1, stride: 2}
    - {name: face2, net: face, image: [64, 54, 54], k: 64, taps: [3, 3], pad: 1, stride: 1}
    - {name: face3, net: face, image: [128, 27, 27], k: 128, taps: [3, 3], pad: 1, stride: 1}
    - {name: face4, net: face, image: [128, 14, 14], k: 256, taps: [3, 3], pad: 1, stride: 1}
    - {name: face5, net: face, image: [256, 7, 7], k: 512, taps: [3, 3], pad: 1, stride: 1}
    - {name: vgg1, net: vgg, image: [3, 224, 224], k: 64, taps: [3, 3], pad: 1, stride: 1}
    - {name: vgg2, net: vgg, image: [64, 112, 112], k: 128, taps: [3, 3], pad: 1, stride: 1}
    - {name: vgg3, net: vgg, image: [128, 56, 56], k: 256, taps: [3, 3], pad: 1, stride: 1}
    - {name: vgg4, net: vgg, image: [256, 28, 28], k: 512, taps: [3, 3], pad: 1, stride: 1}
    - {name: vgg5, net: vgg, image: [512, 14, 14], k: 512, taps: [3, 3], pad: 1, stride: 1}
    - {name: vgg6, net: vgg, image: [512, 7, 7], k: 512, taps: [3, 3], pad: 1, stride: 1}
    - {name: inception1, net: inception, image: [3, 224, 224], k: 64, taps: [7, 7], pad: 3, stride: 2}
    - {name: inception2, net: inception, image: [192, 28, 28], k: 32, taps: [5, 5], pad: 2, stride: 1}
    - {name: inception3, net: inception, image: [192, 28, 28], k: 64, taps: [1, 1], pad: 0, stride: 1}
    - {name: inception4, net: inception, image: [512, 14, 14], k: 48, taps: [5, 5], pad: 2, stride: 1}
    - {name: inception5, net: inception, image: [512, 14, 14], k: 192, taps: [1, 1], pad: 0, stride: 1}
    - {name: inception6, net: inception, image: [832, 7, 7], k: 256, taps: [1, 1], pad: 0, stride: 1}
    - {name: inception7, net: inception, image: [832, 7, 7], k: 128, taps: [5, 5], pad: 2, stride: 1}
    - {name: vision1, net: vision, image: [64, 56, 56], k: 64, taps: [3, 3], pad: 1, stride: 1}
    - {name: vision2, net: vision, image: [64, 56, 56], k: 256, taps: [1, 1], pad: 0, stride: 2}
    - {name: vision3, net: vision, image: [128, 28, 28], k: 128, taps: [3, 3], pad: 1, stride: 1}
    - {name: vision4, net: vision, image: [128, 28, 28], k: 512, taps: [1, 1], pad: 0, stride: 2}
    - {name: vision5, net: vision, image: [256, 14, 14], k: 256, taps: [1, 1], pad: 0, stride: 1}
    - {name: vision6, net: vision, image: [256, 14, 14], k: 256, taps: [3, 3], pad: 1, stride: 1}
    - {name: vision7, net: vision, image: [256, 14, 14], k: 1024, taps: [1, 1], pad: 0, stride: 2}
    - {name: vision8, net: vision, image: [512, 7, 7], k: 512, taps: [1, 1], pad: 0, stride: 1}
    - {name: vision9, net: vision, image: [2048, 7, 7], k: 512, taps: [1, 1], pad: 3, stride: 2}
    - {name: speaker1, net: speaker, image: [1, 161, 700], k: 64, taps: [5, 5], pad: 1, stride: 2}
    - {name: speaker2, net: speaker, image: [64, 80, 350], k: 64, taps: [3, 3], pad: 1, stride: 1}
    - {name: speaker3, net: speaker, image: [64, 80, 350], k: 128, taps: [5, 5], pad: 1, stride: 2}
    - {name: speaker4, net: speaker, image: [128, 40, 175], k: 128, taps: [3, 3], pad: 1, stride: 1}
    - {name: speaker5, net: speaker, image: [128, 40, 175], k: 256, taps: [5, 5], pad: 1, stride: 2}
    - {name: speaker6, net: speaker, image: [256, 20, 84], k: 256, taps: [3, 3], pad: 1, stride: 1}
    - {name: speaker7, net: speaker, image: [256, 20, 84], k: 512, taps: [5, 5], pad: 1, stride: 2}
    - {name: speaker8, net: speaker, image: [512, 10, 42], k: 512, taps: [3, 3], pad: 1, stride: 1}
    - {name: resnet1, net: resnet, image: [64, 112, 112], k: 64, taps: [1, 1], pad: 0, stride: 1}
    - {name: resnet2, net: resnet, image: [64, 56, 56], k: 256, taps: [1, 1], pad: 0, stride: 1}
    - {name: resnet3, net: resnet, image: [256, 56, 56], k: 64, taps: [1, 1], pad: 0, stride: 1}
    - {name: resnet4, net: resnet, image: [256, 56, 56], k: 128, taps: [1, 1], pad: 0, stride: 2}
    - {name: resnet5, net: resnet, image: [128, 28, 28], k: 512, taps: [1, 1], pad: 0, stride: 1}
    - {name: resnet6, net: resnet, image: [512, 28, 28], k: 128, taps: [1, 1], pad: 0, stride: 1}
    - {name: resnet7, net: resnet, image: [512, 28, 28], k: 256, taps: [1, 1], pad: 0, stride: 2}
    - {name: resnet8, net: resnet, image: [256, 14, 14], k: 1024, taps: [1, 1], pad: 0, stride: 1}
    - {name: resnet9, net: resnet, image: [512, 28, 28], k: 1024, taps: [1, 1], pad: 0, stride: 2}
    - {name: resnet10, net: resnet, image: [1024, 14, 14], k: 256, taps: [1, 1], pad: 0, stride: 1}
    - {name: resnet11, net: resnet, image: [1024, 14, 14], k: 512, taps: [1, 1], pad: 0, stride: 2}
    - {name: resnet12, net: resnet, image: [512, 7, 7], k: 2048, taps: [1, 1], pad: 0, stride: 1}
    - {name: resnet13, net: resnet, image: [1024, 14, 14], k: 2048, taps: [1, 1], pad: 0, stride: 2}
    - {name: resnet14, net: resnet, image: [2048, 7, 7], k: 512, taps: [1, 1], pad: 0, stride: 1}
    - {name: keyword1, net: keyword, image: [1, 40, 151], k: 32, taps: [5, 20], pad: 8, stride: [2, 8]}
  batch: [1, 2, 4, 8, 16, 32]

vars:
  list: server
  direction: forward
  dtype: f32
  layout: nchw
  batches:
    server: {speech: [1, 2, 4], ocr: [1], face: [1], vgg: [1, 2], inception: [1, 2], vision: [1, 2], speaker: [1, 2], resnet: [1, 2]}
    device: {keyword: [1], resnet: [1]}
    training: {speech: [4, 8, 16, 32], ocr: [16], face: [8], vgg: [8, 16], inception: [16], vision: [8, 16], speaker: [16], resnet: [8, 16]}
  directions: {forward: conv, backward_data: conv_backward_data, backward_filter: conv_backward_filter}
  op: "{{ directions[direction] }}"
  x_shape: "{{ [batch] + layer.image }}"
  w_shape: "{{ [layer.k, layer.image[0]] + layer.taps }}"
  strides: "{{ layer.stride if layer.stride is sequence else [layer.stride] * 2 }}"
where:
  - list == "any" or batch in batches[list][layer.net] | default([])

tensors:
  x: x_shape
  w: {shape: w_shape, static: true}
  dy:
    - batch
    - layer.k
    - (layer.image[1] + 2 * layer.pad - layer.taps[0]) // strides[0] + 1
    - (layer.image[2] + 2 * layer.pad - layer.taps[1]) // strides[1] + 1

steps:
  - if: op == "conv"
    conv: {x: x, w: w, stride: "{{ strides }}", padding: layer.pad}
    out: y
  - if: op == "conv_backward_data"
    conv_backward_data: {dy: dy, w: w, x_shape: x_shape, stride: "{{ strides }}", padding: layer.pad}
    out: dx
  - if: op == "conv_backward_filter"
    conv_backward_filter: {x: x, dy: dy, w_shape: w_shape, stride: "{{ strides }}", padding: layer.pad}
    out: dw
