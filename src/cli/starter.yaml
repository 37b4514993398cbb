# `opseq ops` lists the ops, and `opseq ops gemm` gives the keys of one.
description: A dense layer and its softmax

# Every combination is a case. `--set tokens=1,64` replaces an axis.
sweep:
  tokens: [16, 256]
  dtype: [f32, bf16] # the type of every tensor
vars:
  hidden: 512

# The inputs, filled with seeded random numbers. A size may be an expression.
tensors:
  x: [tokens, hidden]
  w: [hidden, 2 * hidden]
  b: [2 * hidden]

# Each step is checked against f64, and then the sequence is timed.
steps:
  - gemm: {a: x, b: w, bias: b, activation: relu}
    out: h
  - softmax: {x: h}
    out: y

report: {compare: dtype, baseline: f32}
