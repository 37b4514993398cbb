name: table-lookup-sizes
sweep:
  size:
    - {dtype: f32, n: 0}
    - {dtype: f32, n: 1}
    - {dtype: f32, n: 37}
    - {dtype: f16, n: 24}
    - {dtype: bf16, n: 131}
    - {dtype: u8, n: 7}
vars: {dtype: "{{ size.dtype }}"}
tensors:
  x: [size.n, 97]
  table: [256]
steps:
  - table_lookup: {x: x, table: table}
    out: y
---
name: table-lookup-signed
tensors:
  x: {shape: [131], dtype: i16, fill: {integers: [-9, 9]}}
  table: {shape: [11], dtype: i16}
steps:
  - table_lookup: {x: x, table: table, offset: 5}
    out: y
