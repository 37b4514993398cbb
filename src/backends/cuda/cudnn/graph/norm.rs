//! The layer norm and the RMS norm.

use cudarc::cudnn::sys::cudnnBackendAttributeName_t::*;
use cudarc::cudnn::sys::cudnnBackendDescriptorType_t::*;
use cudarc::cudnn::sys::cudnnBackendNormFwdPhase_t::*;
use cudarc::cudnn::sys::cudnnBackendNormMode_t::{CUDNN_LAYER_NORM, CUDNN_RMS_NORM};

use super::builder::Graph;
use crate::backends::gpu::dnn::views;
use crate::backends::{Result, decline};
use crate::primitive::{Norm, RowStatistics};
use crate::tensor::{DType, Layout};

pub fn describe(graph: &mut Graph, norm: &Norm, statistics: &RowStatistics) -> Result<()> {
    views::check_alike(&[&norm.x, &norm.out])?;
    if norm.x.desc.dtype == DType::F64 {
        return decline("its norms compute only in f32");
    }
    if norm.scale.is_none() || (norm.centred && norm.bias.is_none()) {
        return decline(if norm.centred {
            "it needs a scale and a bias"
        } else {
            "it needs a scale"
        });
    }
    let phase = match (&statistics.mean, &statistics.inverse_deviation) {
        (None, None) => CUDNN_NORM_FWD_INFERENCE,
        (_, Some(_)) => CUDNN_NORM_FWD_TRAINING,
        (Some(_), None) => return decline("it gives the mean only with the inverse deviation"),
    };
    let rows: usize = norm.x.desc.shape[..norm.axis].iter().product();
    let columns = norm.x.desc.elements() / rows;
    let tensors = [
        (CUDNN_ATTR_OPERATION_NORM_FWD_XDESC, Some(&norm.x), [rows, columns]),
        (CUDNN_ATTR_OPERATION_NORM_FWD_SCALE_DESC, norm.scale.as_ref(), [1, columns]),
        (CUDNN_ATTR_OPERATION_NORM_FWD_BIAS_DESC, norm.bias.as_ref(), [1, columns]),
        (CUDNN_ATTR_OPERATION_NORM_FWD_YDESC, Some(&norm.out), [rows, columns]),
        (CUDNN_ATTR_OPERATION_NORM_FWD_MEAN_DESC, statistics.mean.as_ref(), [rows, 1]),
        (
            CUDNN_ATTR_OPERATION_NORM_FWD_INV_VARIANCE_DESC,
            statistics.inverse_deviation.as_ref(),
            [rows, 1],
        ),
    ];
    let mut ports =
        vec![(CUDNN_ATTR_OPERATION_NORM_FWD_EPSILON_DESC, graph.real(norm.eps as f32, 4)?)];
    for (port, operand, [rows, columns]) in tensors {
        let Some(operand) = operand else { continue };
        let view = views::reshaped(operand, &[rows, columns, 1, 1], Layout::Nhwc)?;
        ports.push((port, graph.stored(&view)?));
    }
    let mode = if norm.centred { CUDNN_LAYER_NORM } else { CUDNN_RMS_NORM };
    let operation = graph
        .descriptor(CUDNN_BACKEND_OPERATION_NORM_FORWARD_DESCRIPTOR)?
        .set(CUDNN_ATTR_OPERATION_NORM_FWD_MODE, mode)?
        .set(CUDNN_ATTR_OPERATION_NORM_FWD_PHASE, phase)?;
    graph.add(operation, None, ports)
}
