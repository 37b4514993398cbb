# Steps that hipBLASLt must serve, on ROCm 7.1 or later.
name: layouts
sweep: {dtype: [f64, f32, f16, bf16], launch: [stream, graph]}
tensors:
  a: {shape: [3, 67, 37], strides: [4000, 41, 1]}
  b: {shape: [3, 37, 13], strides: [700, 1, 40]}
  c: [3, 67, 13]
  shared: [37, 24]
  turned: [37, 67]
steps:
  - {gemm: {a: a, b: b, c: c, alpha: 0.5, beta: -2}, out: batches}
  - {gemm: {a: a, b: shared}, out: shared_b}
  - {gemm: {a: turned, b: shared, trans_a: true, out_strides: [1, 72]}, out: column_major}
---
name: shortcuts
sweep: {compute: [tf32, f32_f16, f32_bf16]}
tensors: {a: [96, 64], b: [64, 128]}
steps:
  - {gemm: {a: a, b: b}, out: y}
---
name: wider-outputs
sweep: {types: [{input: f16, out: f32}, {input: bf16, out: f32}, {input: i8, out: i32}], k: [64, 37]}
vars: {dtype: "{{ types.input }}"}
tensors: {a: [96, k], b: [128, k]}
steps:
  - {gemm: {a: a, b: b, trans_b: true, out_dtype: "{{ types.out }}"}, out: y}
---
name: activations
sweep: {dtype: [f32, f16, bf16], function: [identity, relu, clipped_relu, gelu_tanh, silu]}
tensors:
  a: {shape: [96, 64], fill: {uniform: [-2, 2]}}
  b: [64, 128]
  bias: [128]
  wide_bias: {shape: [128], dtype: f32}
steps:
  - {gemm: {a: a, b: b, activation: "{{ function }}"}, out: alone}
  - {gemm: {a: a, b: b, bias: bias, activation: "{{ function }}"}, out: biased}
  - {gemm: {a: a, b: b, bias: wide_bias, activation: "{{ function }}"}, out: widely_biased}
---
name: pre-activations
sweep: {dtype: [f16, bf16], function: [relu, clipped_relu, gelu_tanh]}
tensors: {x: {shape: [2, 96, 64], fill: {uniform: [-2, 2]}}, w: [2, 64, 128], bias: [128]}
steps:
  - gemm: {a: x, b: w, bias: bias, activation: "{{ function }}", extras: [pre_activation]}
    out: [y, before]
  - gemm: {a: x, b: w, activation: "{{ function }}", extras: [pre_activation]}
    out: [unbiased, unbiased_before]
---
name: gradients
sweep: {dtype: [f32, f16], n: [128, 13]}
tensors: {x: [96, 64], dy: [96, n], w: [64, n]}
steps:
  - {gemm: {a: x, b: w, activation: gelu_tanh, gradient_at: dy}, out: dz}
  - gemm: {a: x, b: w, activation: gelu_tanh, gradient_at: dy, extras: [bias_gradient]}
    out: [dx, db]
  - {gemm: {a: dy, b: x, trans_a: true, extras: [bias_gradient_a]}, out: [dw_a, db_a]}
  - {gemm: {a: x, b: dy, trans_a: true, extras: [bias_gradient_b]}, out: [dw_b, db_b]}
---
name: groups
sweep: {dtype: [f32, f16, bf16], launch: [stream, graph]}
tensors: {a: [200, 64], b: [4, 64, 48], bias: [4, 48], left: [3, 71, 40], right: [40, 80]}
steps:
  - grouped_gemm: {a: a, b: b, bias: bias, sizes: [1, 0, 132, 67], activation: relu}
    out: of_rows
  - grouped_gemm: {a: left, b: right, sizes: [67, 0, 13]}
    out: of_columns
---
name: transform
sweep: {dtype: [f32, f16, bf16], launch: [stream, graph]}
tensors: {a: [2, 37, 13], b: [2, 13, 37], one: [13, 37]}
steps:
  - matrix_transform: {a: a, b: b, trans_b: true, alpha: 0.7, beta: -12}
    out: sum
  - matrix_transform: {a: one, alpha: 2, out_strides: [1, 16]}
    out: column_major
---
name: extension-ops
sweep: {columns: [9, 100, 256], launch: [stream, graph]}
tensors:
  x: [3, 67, columns]
  scale: [columns]
  bias: [columns]
  half: {shape: [67, columns], dtype: f16}
steps:
  - {softmax: {x: x}, out: shares}
  - {layer_norm: {x: x}, out: plain}
  - {layer_norm: {x: x, scale: scale, bias: bias, eps: 0.1}, out: affine}
  - {layer_norm: {x: x, scale: scale}, out: [y, mean, inverse_deviation]}
  - {amax: {x: x}, out: largest}
  - {amax: {x: half}, out: largest_half}
  - {amax: {x: half, out_dtype: f32}, out: largest_widened}
