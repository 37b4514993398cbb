//! Pooling and its gradient (FFI).

use super::api::*;
use super::session::Call;
use super::{check_f16_or_f32, check_f32};
use crate::backends::gpu::dnn::pool::Window;
use crate::backends::gpu::dnn::views;
use crate::backends::gpu::dnn::{Object, Places, Tensor, Vendor, one_and_zero};
use crate::backends::gpu::ffi::{ALIGNMENT, Address, Factor, Status};
use crate::backends::{Prepared, Result, decline};
use crate::primitive::{Operand, Pool, PoolBackward, PoolKind, WindowAxis};
use crate::tensor::Layout;

struct Pooling {
    api: &'static Api,
    descriptor: Object,
    x: Tensor,
    y: Tensor,
    factors: [Factor; 2],
    /// The bytes at the start of the workspace that are the library's.
    scratch: usize,
}

pub fn forward(mut call: Call, pool: &Pool) -> Result<Prepared> {
    check_f16_or_f32(&pool.x)?;
    let layout = views::shared_layout(&[&pool.x, &pool.out])?;
    let pooling = Pooling::new(&mut call, pool.kind, &pool.window, [&pool.x, &pool.out], layout)?;
    // In NCHW all of it is for the places of the maxima.
    let scratch = if layout == Layout::Nhwc { pooling.scratch } else { 0 };
    let pooling = Pooling { scratch, ..pooling };
    call.workspace = scratch;
    call.finish(move |at| pooling.forward(at, at.of(&pooling.y), false))
}

pub fn backward(mut call: Call, pool: &PoolBackward) -> Result<Prepared> {
    check_f16_or_f32(&pool.x)?;
    let layout = views::shared_layout(&[&pool.x, &pool.dy, &pool.dx])?;
    let is_max = pool.kind == PoolKind::Max;
    if is_max && layout == Layout::Nhwc {
        return decline("it needs nchw for the gradient of a maximum");
    }
    // Where windows overlap, an element's gradient is a sum.
    if is_max && pool.window.iter().any(|axis| axis.size > axis.stride) {
        check_f32(&pool.dx)?;
    }
    let pooling = Pooling::new(&mut call, pool.kind, &pool.window, [&pool.x, &pool.dy], layout)?;
    let dx = call.tensor(&views::image(&pool.dx, layout))?;
    call.workspace = pooling.scratch + if is_max { pool.dy.desc.storage_bytes() } else { 0 };
    call.finish(move |at| {
        if !is_max {
            // An average's gradient does not read the forward result.
            return pooling.backward(at, at.of(&pooling.y), &dx);
        }
        // The places of the maxima come only from a forward pass of its own.
        let y = at.workspace.wrapping_byte_add(pooling.scratch);
        match pooling.forward(at, y, true) {
            0 => pooling.backward(at, y, &dx),
            failure => failure,
        }
    })
}

impl Pooling {
    fn new(
        call: &mut Call,
        kind: PoolKind,
        axes: &[WindowAxis],
        images: [&Operand; 2],
        layout: Layout,
    ) -> Result<Self> {
        let api = call.api;
        let [x, y] = images.map(|operand| views::image(operand, layout));
        let descriptor = described(api, kind, &Window::new(kind, axes, &x, &y)?)?;
        // It pools NHWC through a copy in NCHW, whose size it can only guess from the output's.
        let copy = if layout == Layout::Nhwc { x.desc.storage_bytes() + ALIGNMENT } else { 0 };
        let factors = one_and_zero(&x);
        let x = call.tensor(&x)?;
        let y = call.tensor(&y)?;
        let size_of_workspace = api.miopenPoolingGetWorkSpaceSizeV2;
        let mut bytes = 0;
        // SAFETY: the descriptors are alive, and it writes one size.
        api.check(unsafe { size_of_workspace(descriptor.raw(), y.raw(), &mut bytes) })?;
        Ok(Self {
            api,
            descriptor,
            x,
            y,
            factors,
            scratch: (bytes + copy).next_multiple_of(ALIGNMENT),
        })
    }

    fn forward(&self, at: &Places, result: Address, keeps_places: bool) -> Status {
        let Self { api, descriptor, x, y, factors: [one, zero], scratch } = self;
        // SAFETY: the descriptors are alive, and each address is that of the tensor described.
        unsafe {
            (api.miopenPoolingForward)(
                at.handle,
                descriptor.raw(),
                *one,
                x.raw(),
                at.of(x),
                *zero,
                y.raw(),
                result,
                keeps_places,
                at.workspace,
                *scratch,
            )
        }
    }

    fn backward(&self, at: &Places, result: Address, dx: &Tensor) -> Status {
        let Self { api, descriptor, x, y: dy, factors: [one, zero], .. } = self;
        // SAFETY: the descriptors are alive, and each address is that of the tensor described.
        unsafe {
            (api.miopenPoolingBackward)(
                at.handle,
                descriptor.raw(),
                *one,
                dy.raw(),
                result,
                dy.raw(),
                at.of(dy),
                x.raw(),
                at.of(x),
                *zero,
                dx.raw(),
                at.of(dx),
                at.workspace,
            )
        }
    }
}

fn described(api: &Api, kind: PoolKind, window: &Window) -> Result<Object> {
    let mode = match kind {
        PoolKind::Max => miopenPoolingMax,
        PoolKind::Average => miopenPoolingAverage,
        PoolKind::AverageWithPadding => miopenPoolingAverageInclusive,
    };
    let [sizes, padding, strides] =
        [&window.sizes, &window.padding, &window.strides].map(|list| list.as_ptr());
    // SAFETY: the functions are those of a pooling, and the lists have the length given.
    unsafe {
        let create = |out| (api.miopenCreatePoolingDescriptor)(out);
        let object = Object::new(api, create, api.miopenDestroyPoolingDescriptor)?;
        let raw = object.raw();
        let axes = window.sizes.len() as i32;
        api.check((api.miopenSetNdPoolingDescriptor)(raw, mode, axes, sizes, padding, strides))?;
        // By default a place is 8 bits within its window, which suits neither large nor 3-D ones.
        api.check((api.miopenSetPoolingIndexType)(raw, miopenIndexUint32))?;
        api.check((api.miopenSetPoolingWorkSpaceIndexMode)(raw, miopenPoolingWorkspaceIndexImage))?;
        Ok(object)
    }
}
