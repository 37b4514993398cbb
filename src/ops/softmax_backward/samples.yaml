name: softmax_backward-sizes
sweep:
  size:
    - {dtype: f32, shape: [0, 7], axis: 1, log: false}
    - {dtype: f32, shape: [1, 1], axis: 1, log: false}
    - {dtype: f16, shape: [3, 31, 5], axis: 1, log: true}
    - {dtype: bf16, shape: [5, 1000], axis: 1, log: false}
    - {dtype: f32, shape: [2, 20011], axis: 1, log: true}
vars: {dtype: "{{ size.dtype }}"}
tensors: {y: "{{ size.shape }}", dy: "{{ size.shape }}"}
steps:
  - softmax_backward: {y: y, dy: dy, axis: size.axis, log: size.log}
    out: dx
