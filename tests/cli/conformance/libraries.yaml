# What the conformance test demands of each library, on every promised device of its back end.
#
# The library is given every op's samples and its `problems`. It may decline any of them, but:
#   promises    each of the `ops` must have run `ok` on it in each of the `types`: the first input's, or tf32.
#               `algo` asks for that algorithm. A promise holds only `since` a version of the library,
#               and on a processor that has the `cpu_flag`.
#   exceptions  only these `samples` may be wrong, only with this `message`, and for this `reason`.

- name: onednn
  backend: cpu
  problems: [tests/cli/conformance/onednn.yaml, tests/cli/conformance/onednn-quantised.yaml]
  promises:
    - types: [f32]
      ops: &onednn [gemm, fully_connected, conv, conv_transpose, conv_backward_data, conv_backward_filter,
        pool, batch_norm, layer_norm, lrn, softmax, activation, exp, sqrt, add, sub, mul, div, min, max]
    - {types: [f32, bf16], ops: [permute, cast]}
    - {types: [f32], ops: [rms_norm], since: [3, 9]}
    - {types: [bf16], ops: *onednn, cpu_flag: avx512bw}
    - {types: [i8], ops: [gemm, pool, permute]}
    - {types: [i8], ops: [conv], cpu_flag: avx512_vnni}
    - {types: [u8], ops: [gemm], since: [3, 11]}
    - {types: [f8e4m3], ops: [gemm], since: [3, 13], cpu_flag: avx512_fp16}
  exceptions:
    - samples: [activation-kinds, exp-extremes, min-nan, max-nan]
      message: expected NaN
      reason: >-
        its relu, clipped relu, min, max and exp turn NaN into a number, so a sample that holds NaN is
        `wrong`, as a user's step would be. The same functions pass on all other values.

- name: cublaslt
  backend: cuda
  problems: [tests/cli/conformance/products.yaml, tests/cli/cublas/problems.yaml]
  promises:
    - {ops: [gemm], types: [f64, f32, tf32, f16, bf16, f8e4m3, f8e5m2, i8]}
    - {ops: [grouped_gemm], types: [f64, f32, f16, bf16]}
    - {ops: [matrix_transform], types: [f64, f32, f16]}

- name: cublas
  backend: cuda
  problems: [tests/cli/conformance/products.yaml]
  promises:
    - {ops: [gemm], types: [f64, f32, tf32, f16, bf16, i8]}
    - {ops: [gemm], types: [f64, f32], algo: gemv}
    - {ops: [grouped_gemm], types: [f64, f32, f16, bf16]}

- name: hipblaslt
  backend: hip
  problems: [tests/cli/conformance/products.yaml, tests/cli/hip/hipblas/hipblaslt.yaml]
  promises:
    - {ops: [gemm], types: [f64, f32, tf32, f16, bf16, i8]}
    - {ops: [grouped_gemm, matrix_transform], types: [f32, f16, bf16]}
    - {ops: [softmax, layer_norm], types: [f32]}
    - {ops: [amax], types: [f32, f16]}

- name: hipblas
  backend: hip
  problems: [tests/cli/conformance/products.yaml]
  promises:
    - {ops: [gemm], types: [f64, f32, tf32, f16, bf16, i8]}
    - {ops: [gemm], types: [f64, f32], algo: gemv}

- name: cudnn
  backend: cuda
  problems: [tests/cli/cudnn/problems.yaml]
  promises:
    - types: [f32, f16]
      ops: [conv, conv_transpose, conv_backward_data, conv_backward_filter, conv_backward_bias, pool,
        pool_backward, batch_norm, batch_norm_backward, lrn, activation, activation_backward, dropout,
        dropout_backward, add, sub, mul, div, min, max, sqrt, not]
    - {types: [f32, bf16], ops: [softmax, softmax_backward, layer_norm, rms_norm, layer_norm_backward, rms_norm_backward]}
    - {types: [bf16], ops: [attention, paged_attention, attention_backward]}

- name: miopen
  backend: hip
  problems: [tests/cli/hip/miopen/problems.yaml]
  promises:
    - {types: [f32, f16, bf16], ops: [conv, conv_transpose, conv_backward_data, conv_backward_filter]}
    - types: [f32, f16]
      ops: [conv_backward_bias, pool, pool_backward, batch_norm, batch_norm_backward, activation,
        activation_backward]
    - {types: [f32], ops: [lrn, softmax, softmax_backward]}
  exceptions:
    - samples: [activation-kinds]
      message: expected NaN
      reason: >-
        its clipped relu turns NaN into a number, so a sample that holds NaN is `wrong`, as a user's step
        would be.
