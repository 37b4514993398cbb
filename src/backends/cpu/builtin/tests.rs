//! The routines on awkward strides and on sizes that span many tiles and threads.

use crate::backends::{Request, cpu};
use crate::primitive::*;
use crate::tensor::{DType, HostTensor, TensorDesc};

/// A tensor whose axes lie in memory in this order, with `gap` spare elements after each.
fn laid_out(dtype: DType, shape: &[usize], order: &[usize], gap: usize) -> TensorDesc {
    let (mut desc, mut stride) = (TensorDesc::packed(dtype, shape), 1);
    for &axis in order.iter().rev() {
        desc.strides[axis] = stride;
        stride = stride * shape[axis].max(1) + gap;
    }
    desc
}

/// Small whole numbers, which every type holds and sums exactly.
fn filled(desc: &TensorDesc, seed: usize) -> HostTensor {
    let value = |position: usize| ((position * 31 + position / 7 + seed) % 9) as f64 - 4.0;
    HostTensor::from_values(desc.clone(), &(0..desc.elements()).map(value).collect::<Vec<_>>())
}

fn operand(buffer: usize, desc: &TensorDesc) -> Operand {
    Operand { buffer, desc: desc.clone() }
}

fn run(primitive: Primitive, inputs: &[&HostTensor], out: &TensorDesc) -> Vec<f64> {
    let device = cpu::open().unwrap();
    device.set_threads(Some(3)).unwrap();
    let mut out = HostTensor::zeroed(out.clone());
    out.bytes.fill(0xff);
    let upload = |tensor: &HostTensor| {
        let allocation = device.allocate(tensor.bytes.len()).unwrap();
        device.write(allocation.region(), &tensor.bytes).unwrap();
        allocation
    };
    let allocations: Vec<_> = inputs.iter().copied().chain([&out]).map(upload).collect();
    let regions: Vec<_> = allocations.iter().map(|allocation| allocation.region()).collect();
    let request = Request::new(&primitive, 0);
    let prepared = device.libraries().last().unwrap().prepare(&request).unwrap();
    prepared.program.bind(&regions).unwrap().enqueue().unwrap();
    device.read(regions[inputs.len()], &mut out.bytes).unwrap();
    out.values()
}

const ORDERS: [[usize; 3]; 4] = [[0, 1, 2], [0, 2, 1], [2, 1, 0], [1, 0, 2]];

#[test]
fn copies_and_maps_take_any_strides() {
    let cases = [
        (DType::F32, [2, 67, 301], 0),
        (DType::Bf16, [3, 3, 1100], 0),
        (DType::I8, [9, 33, 3], 1),
        (DType::F64, [5, 1, 40], 2),
        (DType::F16, [4, 0, 2], 0),
    ];
    for (dtype, shape, gap) in cases {
        for (from, to) in ORDERS.iter().flat_map(|from| ORDERS.iter().map(move |to| (from, to))) {
            let (x, out) =
                (filled(&laid_out(dtype, &shape, from, gap), 0), laid_out(dtype, &shape, to, gap));
            let copy = StridedCopy { from: operand(0, &x.desc), to: operand(1, &out) };
            assert!(
                run(Primitive::Copy(copy), &[&x], &out) == x.values(),
                "{:?} to {out:?}",
                x.desc
            );

            let mut column = filled(&TensorDesc::packed(dtype, &[shape[1], 1]), 1);
            column.desc = column.desc.broadcast_to(&shape).unwrap();
            let inputs = vec![operand(0, &x.desc), operand(1, &column.desc)];
            let map = Map { function: MapFunction::Sub, inputs, out: operand(2, &out) };
            let expected: Vec<f64> =
                x.values().iter().zip(column.values()).map(|(a, b)| a - b).collect();
            assert!(
                run(Primitive::Map(map), &[&x, &column], &out) == expected,
                "{:?} to {out:?}",
                x.desc
            );
        }
    }
}

#[test]
fn products_of_whole_numbers_are_exact() {
    let types = [(DType::F32, DType::F32), (DType::F16, DType::F32), (DType::I8, DType::I32)];
    let sizes = [[1, 37, 131, 300], [3, 1, 70, 9], [2, 1100, 1, 5], [2, 3, 4, 0], [1, 0, 4, 2]];
    for ((dtype, out_dtype), [batch, m, n, k]) in
        types.into_iter().flat_map(|t| sizes.map(|s| (t, s)))
    {
        for (variant, order) in ORDERS.iter().enumerate() {
            let a = filled(&laid_out(dtype, &[batch, m, k], order, variant / 2), 0);
            let b_shape = [if variant % 2 == 0 { 1 } else { batch }, k, n];
            let mut b = filled(&laid_out(dtype, &b_shape, &ORDERS[variant / 2], 0), 1);
            b.desc = b.desc.broadcast_to(&[batch, k, n]).unwrap();
            let out = laid_out(out_dtype, &[batch, m, n], &ORDERS[variant * 3 % 4], 0);
            let c = filled(&TensorDesc::packed(out_dtype, &out.shape), 2);
            let beta = if variant < 2 { 0.0 } else { 3.0 };
            let gemm = Gemm {
                a: operand(0, &a.desc),
                b: operand(1, &b.desc),
                c: (beta != 0.0).then(|| operand(2, &c.desc)),
                bias: None,
                scale_a: None,
                scale_b: None,
                out: operand(3, &out),
                alpha: 2.0,
                beta,
                activation: Activation::new(ActivationKind::Identity, None),
                compute: Compute::for_inputs(None, dtype, dtype),
            };
            let got = run(Primitive::Gemm(Box::new(gemm)), &[&a, &b, &c], &out);
            let (a, b, c) = (a.values(), b.values(), c.values());
            for (position, got) in got.into_iter().enumerate() {
                let (row, column) = (position / n, position % n);
                let sum: f64 =
                    (0..k).map(|i| a[row * k + i] * b[(row / m * k + i) * n + column]).sum();
                assert_eq!(got, 2.0 * sum + beta * c[position], "{dtype} {m}x{n}x{k} {variant}");
            }
        }
    }
}

#[test]
fn softmax_sums_a_long_row_accurately_along_any_axis() {
    for (shape, axis) in [([2, 1, 393_216], 2), ([3, 21, 70], 1), ([0, 3, 2], 0)] {
        let desc = TensorDesc::packed(DType::F32, &shape);
        let x = filled(&desc, 0);
        let softmax = Softmax { x: operand(0, &desc), out: operand(1, &desc), axis, log: false };
        let (got, x) = (run(Primitive::Softmax(softmax), &[&x], &desc), x.values());
        let line = |position: usize| {
            position - position / desc.strides[axis] % shape[axis] * desc.strides[axis]
        };
        let mut sums = vec![0.0; x.len()];
        (0..x.len()).for_each(|position| sums[line(position)] += x[position].exp());
        for (position, got) in got.iter().enumerate() {
            assert!((got * sums[line(position)] / x[position].exp() - 1.0).abs() < 1e-6);
        }
    }
}

#[test]
fn layer_norm_survives_a_mean_far_larger_than_the_spread() {
    let desc = TensorDesc::packed(DType::F32, &[1, 16]);
    let values: Vec<f64> = (0..16).map(|i| 100.0 + f64::from(i) / 1000.0).collect();
    let x = HostTensor::from_values(desc.clone(), &values);
    let (input, out) = (operand(0, &desc), operand(1, &desc));
    let norm = Norm { x: input, scale: None, bias: None, out, axis: 1, eps: 1e-5, centred: true };
    let (got, x) = (run(Primitive::Norm(norm), &[&x], &desc), x.values());
    let mean = x.iter().sum::<f64>() / 16.0;
    let variance = x.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / 16.0;
    for (got, x) in got.iter().zip(x) {
        assert!((got - (x - mean) / (variance + 1e-5).sqrt()).abs() < 1e-6);
    }
}
