//! Builds a graph of tensors and operations.

use cudarc::cudnn::sys::cudnnBackendAttributeName_t::{self as Name, *};
use cudarc::cudnn::sys::cudnnBackendDescriptorType_t::{self as Kind, *};
use cudarc::cudnn::sys::cudnnDataType_t::{self, *};
use cudarc::cudnn::sys::cudnnPointwiseMode_t;

use super::descriptor::Descriptor;
use crate::backends::Result;
use crate::backends::cuda::cudnn::api::Api;
use crate::backends::cuda::cudnn::session;
use crate::backends::gpu::dnn::views;
use crate::primitive::{Compute, Operand};
use crate::tensor::{DType, TensorDesc};

const ALIGNMENT: i64 = 16;

/// One of a graph's tensors. Its number is also its id in the library.
#[derive(Clone, Copy)]
pub struct Node(usize);

pub enum Source {
    Buffer(usize),
    Host(Constant),
    /// It passes from one operation to another, and is never stored.
    Virtual,
}

/// The bytes of an f32 or an i32.
#[repr(align(16))]
pub struct Constant(pub [u8; 4]);

pub struct Graph {
    api: &'static Api,
    pub tensors: Vec<(Descriptor, Source)>,
    pub operations: Vec<Descriptor>,
    /// What the operations refer to, beside the tensors.
    settings: Vec<Descriptor>,
    /// For a convolution: the type of its tensors, and how it may multiply them.
    pub arithmetic: Option<(DType, Compute)>,
}

impl Graph {
    pub fn new(api: &'static Api) -> Self {
        let (tensors, operations, settings) = Default::default();
        Self { api, tensors, operations, settings, arithmetic: None }
    }

    pub fn descriptor(&self, kind: Kind) -> Result<Descriptor> {
        Descriptor::new(self.api, kind)
    }

    pub fn stored(&mut self, operand: &Operand) -> Result<Node> {
        // The library's stored booleans are single bits, so a mask goes as bytes.
        let dtype = match operand.desc.dtype {
            DType::Bool => DType::U8,
            dtype => views::check_alike(&[operand]).map(|()| dtype)?,
        };
        self.tensor(&TensorDesc { dtype, ..operand.desc.clone() }, Source::Buffer(operand.buffer))
    }

    pub fn passing(&mut self, like: &TensorDesc, dtype: DType) -> Result<Node> {
        self.tensor(&TensorDesc { dtype, ..like.clone() }, Source::Virtual)
    }

    pub fn real(&mut self, value: f32, rank: usize) -> Result<Node> {
        let desc = TensorDesc::packed(DType::F32, &vec![1; rank]);
        self.tensor(&desc, Source::Host(Constant(value.to_ne_bytes())))
    }

    pub fn whole(&mut self, value: i32, rank: usize) -> Result<Node> {
        let desc = TensorDesc::packed(DType::I32, &vec![1; rank]);
        self.tensor(&desc, Source::Host(Constant(value.to_ne_bytes())))
    }

    fn tensor(&mut self, desc: &TensorDesc, source: Source) -> Result<Node> {
        let node = Node(self.tensors.len());
        let tensor = self
            .descriptor(CUDNN_BACKEND_TENSOR_DESCRIPTOR)?
            .set(CUDNN_ATTR_TENSOR_DATA_TYPE, data_type(desc.dtype)?)?
            .set_sizes(CUDNN_ATTR_TENSOR_DIMENSIONS, desc.shape.clone())?
            .set_sizes(CUDNN_ATTR_TENSOR_STRIDES, desc.strides.clone())?
            .set(CUDNN_ATTR_TENSOR_UNIQUE_ID, id(node.0))?
            .set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, ALIGNMENT)?
            .set(CUDNN_ATTR_TENSOR_IS_VIRTUAL, matches!(source, Source::Virtual))?
            .set(CUDNN_ATTR_TENSOR_IS_BY_VALUE, matches!(source, Source::Host(_)))?;
        self.tensors.push((tensor.finalize()?, source));
        Ok(node)
    }

    /// Completes an operation with its settings, if it has any, and its tensors.
    pub fn add(
        &mut self,
        mut operation: Descriptor,
        settings: Option<(Name, Descriptor)>,
        ports: impl IntoIterator<Item = (Name, Node)>,
    ) -> Result<()> {
        if let Some((name, settings)) = settings {
            let settings = settings.finalize()?;
            operation = operation.link(name, &settings)?;
            self.settings.push(settings);
        }
        for (name, node) in ports {
            operation = operation.link(name, &self.tensors[node.0].0)?;
        }
        self.operations.push(operation.finalize()?);
        Ok(())
    }

    /// The settings of a pointwise operation that computes in `working`.
    pub fn function(&self, mode: cudnnPointwiseMode_t, working: DType) -> Result<Descriptor> {
        self.descriptor(CUDNN_BACKEND_POINTWISE_DESCRIPTOR)?
            .set(CUDNN_ATTR_POINTWISE_MODE, mode)?
            .set(CUDNN_ATTR_POINTWISE_MATH_PREC, data_type(working)?)
    }

    /// Applies a function to between one and three inputs.
    pub fn pointwise(&mut self, function: Descriptor, inputs: &[Node], out: Node) -> Result<Node> {
        let names = [
            CUDNN_ATTR_OPERATION_POINTWISE_XDESC,
            CUDNN_ATTR_OPERATION_POINTWISE_BDESC,
            CUDNN_ATTR_OPERATION_POINTWISE_TDESC,
        ];
        let inputs = names.into_iter().zip(inputs.iter().copied());
        self.apply(function, inputs.chain([(CUDNN_ATTR_OPERATION_POINTWISE_YDESC, out)]))?;
        Ok(out)
    }

    pub fn apply(
        &mut self,
        function: Descriptor,
        ports: impl IntoIterator<Item = (Name, Node)>,
    ) -> Result<()> {
        let operation = self.descriptor(CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR)?;
        self.add(operation, Some((CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR, function)), ports)
    }

    /// A pointwise result that is never stored, computed in the type of `like`.
    pub fn compute(
        &mut self,
        mode: cudnnPointwiseMode_t,
        inputs: &[Node],
        like: &TensorDesc,
    ) -> Result<Node> {
        let out = self.passing(like, like.dtype)?;
        self.pointwise(self.function(mode, like.dtype)?, inputs, out)
    }
}

/// The library's id for the tensor at this position.
pub fn id(position: usize) -> i64 {
    position as i64 + 1
}

fn data_type(dtype: DType) -> Result<cudnnDataType_t> {
    match dtype {
        DType::I32 => Ok(CUDNN_DATA_INT32),
        DType::U8 => Ok(CUDNN_DATA_UINT8),
        DType::Bool => Ok(CUDNN_DATA_BOOLEAN),
        _ => session::data_type(dtype),
    }
}
