name: slice-sizes
sweep:
  size:
    - {dtype: f32, n: 0}
    - {dtype: f32, n: 1}
    - {dtype: f32, n: 37}
    - {dtype: f16, n: 24}
    - {dtype: bf16, n: 131}
    - {dtype: u8, n: 7}
    - {dtype: i64, n: 5}
vars: {dtype: "{{ size.dtype }}"}
tensors:
  x: [5, size.n]
steps:
  - slice: {x: x, starts: [1], ends: [-1]}
    out: rows
  - slice: {x: x, starts: [-100, 1], ends: [1000, 4], axes: [-1, 0], steps: [3, 2]}
    out: spaced
  - slice: {x: x, starts: [-1, 1000], ends: [-1000, -1000], steps: [-2, -1]}
    out: reversed
  - slice: {x: x, starts: [3], ends: [2]}
    out: nothing
