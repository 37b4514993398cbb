//! ATen's products, norms, convolutions and pooling. The numbers are arguments' positions.

use super::arguments::{Arguments, Converter};
use super::elementwise::along_axis;
use crate::import::call::Term;
use crate::tensor::{DType, TensorDesc};

pub fn converter(name: &str) -> Option<Converter> {
    Some(match name {
        "mm" | "bmm" | "_int_mm" => |a| product(a, 0),
        "addmm" | "baddbmm" => product_and_sum,
        "_addmm_activation" => |a| {
            product_and_sum(a)?;
            a.fixed("activation", if a.optional(5) == Some(true) { "gelu_tanh" } else { "relu" });
            Ok(())
        },
        "_scaled_mm" => scaled_product,
        "native_layer_norm" => |a| row_norm(a, "layer_norm", &[("scale", 2), ("bias", 3)]),
        "_fused_rms_norm" => |a| row_norm(a, "rms_norm", &[("scale", 2)]),
        "native_layer_norm_backward" => |a| row_norm_backward(a, "layer_norm_backward", 5),
        "_fused_rms_norm_backward" => |a| row_norm_backward(a, "rms_norm_backward", 4),
        "_softmax" | "_log_softmax" => softmax,
        "_softmax_backward_data" | "_log_softmax_backward_data" => softmax_backward,
        "convolution" => convolution,
        "convolution_backward" => convolution_backward,
        "batch_norm" | "native_batch_norm" | "cudnn_batch_norm" | "miopen_batch_norm" => batch_norm,
        "native_batch_norm_backward" => |a| batch_norm_backward(a, [1, 0]),
        "cudnn_batch_norm_backward" | "miopen_batch_norm_backward" => {
            |a| batch_norm_backward(a, [0, 1])
        }
        "max_pool2d_with_indices" | "max_pool2d" | "avg_pool2d" => pool,
        _ => return None,
    })
}

/// A transposed factor shows only in its strides.
fn product(a: &mut Arguments, first: usize) -> Result<(), String> {
    let factors = [a.tensor(first)?, a.tensor(first + 1)?];
    a.start("gemm", &[&factors[0], &factors[1]]);
    for (mut factor, [port, key]) in factors.into_iter().zip([["a", "trans_a"], ["b", "trans_b"]]) {
        if let [.., 1, (2..)] = factor.strides[..] {
            let last = factor.rank() - 1;
            factor.shape.swap(last - 1, last);
            factor.strides.swap(last - 1, last);
            a.fixed(key, true);
        }
        a.give(port, &factor);
    }
    Ok(())
}

fn product_and_sum(a: &mut Arguments) -> Result<(), String> {
    product(a, 1)?;
    let addend = a.tensor(0)?;
    let beta = a.optional(3).unwrap_or(1.0);
    if addend.rank() == 1 && beta == 1.0 {
        a.give("bias", &addend);
    } else {
        a.give("c", &addend);
        a.call.parameter("beta", beta);
    }
    a.call.parameter("alpha", a.optional(4).unwrap_or(1.0));
    Ok(())
}

fn scaled_product(a: &mut Arguments) -> Result<(), String> {
    product(a, 0)?;
    a.give("scale_a", &a.tensor(2)?);
    a.give("scale_b", &a.tensor(3)?);
    a.give_all(&[("bias", 4)])?;
    // These are the numbers of c10::ScalarType.
    let out_dtype = match a.optional(6) {
        None => a.tensor(0)?.dtype,
        Some(5) => DType::F16,
        Some(6) => DType::F32,
        Some(15) => DType::Bf16,
        Some(other) => return Err(format!("the output's type {other} is not supported")),
    };
    a.fixed("out_dtype", out_dtype);
    if a.optional(7) == Some(true) {
        a.fixed("compute", "f32_fast");
    }
    Ok(())
}

/// `eps` follows the weights.
fn row_norm(
    a: &mut Arguments,
    op: &'static str,
    weights: &[(&'static str, usize)],
) -> Result<(), String> {
    a.start_on(op, "x")?;
    a.give_all(weights)?;
    first_normalised_axis(a, 1);
    a.call.parameter("eps", a.optional(2 + weights.len()).unwrap_or(1e-5));
    Ok(())
}

fn first_normalised_axis(a: &mut Arguments, sizes: usize) {
    let axes = a.optional(sizes).map_or(1, |sizes: Vec<usize>| sizes.len());
    a.call.parameter("axis", -(axes as i64));
}

/// A layer norm's bias follows its scale.
fn row_norm_backward(a: &mut Arguments, op: &'static str, scale: usize) -> Result<(), String> {
    a.start(op, &[&a.tensor(1)?]);
    a.give_all(&[("x", 1), ("dy", 0), ("scale", scale)])?;
    first_normalised_axis(a, 2);
    for (out, index) in [("dscale", scale), ("dbias", scale + 1)] {
        if a.has_tensor(index) {
            a.call.output(out);
        }
    }
    Ok(())
}

fn softmax(a: &mut Arguments) -> Result<(), String> {
    along_axis(a, "softmax")?;
    a.fixed("log", a.name.contains("log"));
    Ok(())
}

fn softmax_backward(a: &mut Arguments) -> Result<(), String> {
    a.start("softmax_backward", &[&a.tensor(0)?]);
    a.give_all(&[("dy", 0), ("y", 1)])?;
    a.call.parameter("axis", a.value::<i64>(2)?);
    a.fixed("log", a.name.contains("log"));
    Ok(())
}

/// A list of one size stands for all axes.
fn per_axis(a: &mut Arguments, key: &'static str, index: usize) -> Result<(), String> {
    let sizes = a.optional::<Vec<u32>>(index).filter(|sizes| !sizes.is_empty());
    let sizes = sizes.ok_or(format!("the trace lacks its {key}"))?;
    a.call.per_axis(key, sizes.into_iter());
    Ok(())
}

/// The stride, the padding and the dilation, and three arguments on, the groups.
fn window(a: &mut Arguments, first: usize) -> Result<(), String> {
    for (key, index) in ["stride", "padding", "dilation"].into_iter().zip(first..) {
        per_axis(a, key, index)?;
    }
    a.call.parameter("groups", a.value::<u32>(first + 5)?);
    Ok(())
}

fn convolution(a: &mut Arguments) -> Result<(), String> {
    let is_transposed = a.value(6)?;
    a.start(if is_transposed { "conv_transpose" } else { "conv" }, &[&a.tensor(0)?, &a.tensor(1)?]);
    a.give_all(&[("x", 0), ("w", 1), ("bias", 2)])?;
    if is_transposed {
        per_axis(a, "output_padding", 7)?;
    }
    window(a, 3)
}

fn convolution_backward(a: &mut Arguments) -> Result<(), String> {
    let [dy, x, w] = [a.tensor(0)?, a.tensor(1)?, a.tensor(2)?];
    let wanted: [bool; 3] = a.value(10)?;
    if a.value(7)? || !wanted.contains(&true) {
        return Err("the gradients of a transposed convolution are not supported".into());
    }
    a.start("conv_backward_data", &[&x, &w]);
    a.call.form().steps.clear();
    let passes = [
        ("conv_backward_data", "dx"),
        ("conv_backward_filter", "dw"),
        ("conv_backward_bias", "dbias"),
    ];
    for ((op, out), _) in passes.into_iter().zip(wanted).filter(|(_, is_wanted)| *is_wanted) {
        a.call.step(op, &[out]);
        match a.call.form().steps.len() {
            1 => a.give("dy", &dy),
            _ => a.call.key("dy", Term::Tensor("dy")),
        }
        let (port, given, key, sought) = match out {
            "dx" => ("w", &w, "x_shape", &x),
            "dw" => ("x", &x, "w_shape", &w),
            _ => continue,
        };
        a.give(port, given);
        a.call.parameter(key, &sought.shape);
        window(a, 4)?;
    }
    Ok(())
}

/// The libraries' norms keep their parameters in f32.
fn parameter(x: &TensorDesc) -> TensorDesc {
    let dtype = if x.dtype == DType::F64 { x.dtype } else { DType::F32 };
    TensorDesc::packed(dtype, x.shape.get(1..2).unwrap_or_default())
}

fn batch_norm(a: &mut Arguments) -> Result<(), String> {
    let x = a.start_on("batch_norm", "x")?;
    for (port, index) in ["scale", "bias", "mean", "variance"].into_iter().zip(1..) {
        if a.has_tensor(index) {
            a.give(port, &parameter(&x));
        }
    }
    a.fixed("training", a.value::<bool>(5)?);
    Ok(())
}

fn batch_norm_backward(a: &mut Arguments, [x, dy]: [usize; 2]) -> Result<(), String> {
    let images = a.tensor(x)?;
    a.start("batch_norm_backward", &[&images]);
    a.give_all(&[("x", x), ("dy", dy)])?;
    for port in ["scale", "mean", "inverse_deviation"] {
        a.give(port, &parameter(&images));
    }
    a.call.output("dscale");
    a.call.output("dbias");
    Ok(())
}

fn pool(a: &mut Arguments) -> Result<(), String> {
    a.start_on("pool", "x")?;
    per_axis(a, "window", 1)?;
    // Without a stride, the windows lie side by side.
    per_axis(a, "stride", 2).or_else(|_| per_axis(a, "stride", 1))?;
    per_axis(a, "padding", 3)?;
    if a.name == "avg_pool2d" {
        a.fixed("kind", "average");
        a.fixed("ceil_mode", a.value::<bool>(4)?);
        a.fixed("count_include_pad", a.value::<bool>(5)?);
        return Ok(());
    }
    a.fixed("kind", "max");
    a.fixed("ceil_mode", a.value::<bool>(5)?);
    per_axis(a, "dilation", 4)
}
