//! Attention, spelt out in the one pattern of operations that the fused engines recognise.

use cudarc::cudnn::sys::cudnnBackendAttributeName_t::*;
use cudarc::cudnn::sys::cudnnBackendDescriptorType_t::*;
use cudarc::cudnn::sys::cudnnDataType_t::CUDNN_DATA_FLOAT;
use cudarc::cudnn::sys::cudnnPointwiseMode_t::*;
use cudarc::cudnn::sys::cudnnReduceTensorOp_t::{self, *};

use super::builder::{Graph, Node};
use crate::backends::gpu::dnn::views;
use crate::backends::{Result, decline};
use crate::primitive::{Attention, Operand};
use crate::tensor::{DType, TensorDesc};

pub fn describe(graph: &mut Graph, attention: &Attention) -> Result<()> {
    let Attention { q, k, v, out, scale, .. } = attention;
    check(attention)?;
    let shape = [q.desc.shape[0], q.desc.shape[1], attention.queries(), attention.keys()];
    let like = TensorDesc::packed(DType::F32, &shape);
    let transposed = k.viewed_as(k.desc.permuted(&[0, 1, 3, 2]));
    let ports = [graph.stored(q)?, graph.stored(&transposed)?, graph.passing(&like, DType::F32)?];
    let products = multiply(graph, ports)?;
    let scale = graph.real(*scale as f32, 4)?;
    let mut scores = graph.compute(CUDNN_POINTWISE_MUL, &[products, scale], &like)?;
    if attention.keys_seen(0) < attention.keys() {
        scores = mask(graph, attention, scores, &like)?;
    }
    let weights = softmax(graph, scores, &like, q.desc.dtype)?;
    let ports = [weights, graph.stored(v)?, graph.stored(out)?];
    multiply(graph, ports).map(drop)
}

/// The limits that the library leaves its callers to check.
fn check(attention: &Attention) -> Result<()> {
    let Attention { q, k, v, out, scale, .. } = attention;
    views::check_alike(&[q, k, v, out])?;
    let is_aligned = |Operand { desc, .. }: &Operand| {
        let steps = desc.strides[..3].iter().chain(&desc.shape[3..]);
        desc.strides[3] == 1 && steps.into_iter().all(|&step| step > 0 && step.is_multiple_of(8))
    };
    let faults = [
        (q.desc.dtype.size() != 2, "its attention takes only f16 and bf16"),
        (
            ![q, k, v, out].into_iter().all(is_aligned),
            "it needs contiguous heads whose sizes and strides are multiples of 8",
        ),
        (attention.keys_seen(0) == 0, "it needs every query to see a key"),
        (attention.keys() == 1, "it needs more than one key"),
        (*scale <= 0.0, "it needs a positive scale"),
    ];
    faults.into_iter().find(|fault| fault.0).map_or(Ok(()), |(_, reason)| decline(reason))
}

fn multiply(graph: &mut Graph, [a, b, out]: [Node; 3]) -> Result<Node> {
    let settings = graph
        .descriptor(CUDNN_BACKEND_MATMUL_DESCRIPTOR)?
        .set(CUDNN_ATTR_MATMUL_COMP_TYPE, CUDNN_DATA_FLOAT)?;
    let ports = [
        (CUDNN_ATTR_OPERATION_MATMUL_ADESC, a),
        (CUDNN_ATTR_OPERATION_MATMUL_BDESC, b),
        (CUDNN_ATTR_OPERATION_MATMUL_CDESC, out),
    ];
    let operation = graph.descriptor(CUDNN_BACKEND_OPERATION_MATMUL_DESCRIPTOR)?;
    graph.add(operation, Some((CUDNN_ATTR_OPERATION_MATMUL_DESC, settings)), ports)?;
    Ok(out)
}

/// Keeps the scores whose column is at most their row, counted from the first key or the last.
fn mask(graph: &mut Graph, attention: &Attention, scores: Node, like: &TensorDesc) -> Result<Node> {
    let typed = |dtype| TensorDesc { dtype, ..like.clone() };
    let index = |graph: &mut Graph, axis: i64| {
        let function = graph.function(CUDNN_POINTWISE_GEN_INDEX, DType::I32)?;
        let out = graph.passing(like, DType::I32)?;
        graph.pointwise(function.set(CUDNN_ATTR_POINTWISE_AXIS, axis)?, &[scores], out)
    };
    let mut row = index(graph, 2)?;
    if attention.reach() > 1 {
        let keys = graph.whole(attention.keys() as i32, 4)?;
        row = graph.compute(CUDNN_POINTWISE_ADD, &[row, keys], &typed(DType::I32))?;
        let queries = graph.whole(attention.queries() as i32, 4)?;
        row = graph.compute(CUDNN_POINTWISE_SUB, &[row, queries], &typed(DType::I32))?;
    }
    let column = index(graph, 3)?;
    let is_seen = graph.compute(CUDNN_POINTWISE_CMP_GE, &[row, column], &typed(DType::Bool))?;
    let lowest = graph.real(f32::MIN, 4)?;
    graph.compute(CUDNN_POINTWISE_BINARY_SELECT, &[scores, lowest, is_seen], like)
}

fn softmax(graph: &mut Graph, scores: Node, like: &TensorDesc, dtype: DType) -> Result<Node> {
    let one_a_row = TensorDesc::packed(DType::F32, &[&like.shape[..3], &[1]].concat());
    let largest = reduce(graph, CUDNN_REDUCE_TENSOR_MAX, scores, &one_a_row)?;
    let shifted = graph.compute(CUDNN_POINTWISE_SUB, &[scores, largest], like)?;
    let powers = graph.compute(CUDNN_POINTWISE_EXP, &[shifted], like)?;
    let total = reduce(graph, CUDNN_REDUCE_TENSOR_ADD, powers, &one_a_row)?;
    // The pattern has the statistics for a backward pass, even where nothing stores them.
    let logarithm = graph.compute(CUDNN_POINTWISE_LOG, &[total], &one_a_row)?;
    graph.compute(CUDNN_POINTWISE_ADD, &[largest, logarithm], &one_a_row)?;
    let weights = graph.passing(like, dtype)?;
    graph.pointwise(graph.function(CUDNN_POINTWISE_DIV, DType::F32)?, &[powers, total], weights)
}

fn reduce(
    graph: &mut Graph,
    operator: cudnnReduceTensorOp_t,
    x: Node,
    like: &TensorDesc,
) -> Result<Node> {
    let out = graph.passing(like, like.dtype)?;
    let settings = graph
        .descriptor(CUDNN_BACKEND_REDUCTION_DESCRIPTOR)?
        .set(CUDNN_ATTR_REDUCTION_COMP_TYPE, CUDNN_DATA_FLOAT)?
        .set(CUDNN_ATTR_REDUCTION_OPERATOR, operator)?;
    let ports =
        [(CUDNN_ATTR_OPERATION_REDUCTION_XDESC, x), (CUDNN_ATTR_OPERATION_REDUCTION_YDESC, out)];
    let operation = graph.descriptor(CUDNN_BACKEND_OPERATION_REDUCTION_DESCRIPTOR)?;
    graph.add(operation, Some((CUDNN_ATTR_OPERATION_REDUCTION_DESC, settings)), ports)?;
    Ok(out)
}
