//! MIOpen's C interface (FFI).

use std::ffi::{c_char, c_int, c_uint};

use crate::backends::gpu::Handle;
use crate::backends::gpu::ffi::{Address, Factor, Status};
use crate::backends::hip::abi::bindings;

bindings! {
    file "miopen" includes ["miopen/miopen.h"];

    constants Status {
        miopenStatusSuccess = 0,
        miopenStatusInvalidValue = 2,
        miopenStatusBadParm = 3,
        miopenStatusAllocFailed = 4,
        miopenStatusNotImplemented = 6,
        miopenStatusUnknownError = 7,
        miopenStatusUnsupportedOp = 8,
    }
    constants u32 { miopenBNPerActivation = 0, miopenBNSpatial = 1 }
    enum miopenDataType_t { miopenHalf = 0, miopenFloat = 1, miopenBFloat16 = 5 }
    enum miopenTensorOp_t { miopenTensorOpAdd = 0 }
    enum miopenConvolutionMode_t { miopenConvolution = 0 }
    enum miopenConvolutionAttrib_t { MIOPEN_CONVOLUTION_ATTRIB_FP16_ALT_IMPL = 0 }
    enum miopenConvAlgorithm_t {
        miopenConvolutionAlgoGEMM = 0,
        miopenConvolutionAlgoDirect = 1,
        miopenConvolutionAlgoFFT = 2,
        miopenConvolutionAlgoWinograd = 3,
        miopenConvolutionAlgoImplicitGEMM = 5,
    }
    enum miopenFusionDirection_t { miopenVerticalFusion = 0 }
    enum miopenPoolingMode_t {
        miopenPoolingMax = 0,
        miopenPoolingAverage = 1,
        miopenPoolingAverageInclusive = 2,
    }
    enum miopenIndexType_t { miopenIndexUint32 = 2 }
    enum miopenPoolingWorkspaceIndexMode_t { miopenPoolingWorkspaceIndexImage = 1 }
    enum miopenLRNMode_t { miopenLRNWithinChannel = 0, miopenLRNCrossChannel = 1 }
    enum miopenActivationMode_t {
        miopenActivationPASTHRU = 0,
        miopenActivationLOGISTIC = 1,
        miopenActivationTANH = 2,
        miopenActivationRELU = 3,
        miopenActivationSOFTRELU = 4,
        miopenActivationABS = 5,
        miopenActivationCLIPPEDRELU = 7,
        miopenActivationLEAKYRELU = 8,
        miopenActivationELU = 9,
    }
    enum miopenSoftmaxAlgorithm_t { MIOPEN_SOFTMAX_ACCURATE = 1, MIOPEN_SOFTMAX_LOG = 2 }
    enum miopenSoftmaxMode_t { MIOPEN_SOFTMAX_MODE_CHANNEL = 1 }

    struct miopenConvSolution_t {
        _time: f32,
        workspace_size: usize,
        solution_id: u64,
        algorithm: miopenConvAlgorithm_t,
    }

    functions Api {
        fn miopenGetVersion(*mut usize, *mut usize, *mut usize) -> Status;
        fn miopenGetErrorString(Status) -> *const c_char;
        fn miopenCreateWithStream(*mut Handle, Handle) -> Status;
        fn miopenDestroy(Handle) -> Status;

        fn miopenCreateTensorDescriptor(*mut Handle) -> Status;
        fn miopenDestroyTensorDescriptor(Handle) -> Status;
        fn miopenSetTensorDescriptor(
            Handle, miopenDataType_t, c_int, *const c_int, *const c_int,
        ) -> Status;
        fn miopenOpTensor(
            Handle, miopenTensorOp_t, Factor, Handle, Address, Factor, Handle, Address, Factor,
            Handle, Address,
        ) -> Status;

        fn miopenCreateConvolutionDescriptor(*mut Handle) -> Status;
        fn miopenDestroyConvolutionDescriptor(Handle) -> Status;
        fn miopenInitConvolutionNdDescriptor(
            Handle, c_int, *const c_int, *const c_int, *const c_int, miopenConvolutionMode_t,
        ) -> Status;
        fn miopenSetConvolutionGroupCount(Handle, c_int) -> Status;
        fn miopenSetConvolutionAttribute(Handle, miopenConvolutionAttrib_t, c_int) -> Status;
        fn miopenConvolutionForwardGetSolutionCount(
            Handle, Handle, Handle, Handle, Handle, *mut usize,
        ) -> Status;
        fn miopenConvolutionForwardGetSolution(
            Handle, Handle, Handle, Handle, Handle, usize, *mut usize, *mut miopenConvSolution_t,
        ) -> Status;
        fn miopenConvolutionForwardCompileSolution(
            Handle, Handle, Handle, Handle, Handle, u64,
        ) -> Status;
        fn miopenConvolutionForwardImmediate(
            Handle, Handle, Address, Handle, Address, Handle, Handle, Address, Address, usize, u64,
        ) -> Status;
        fn miopenConvolutionBackwardDataGetSolutionCount(
            Handle, Handle, Handle, Handle, Handle, *mut usize,
        ) -> Status;
        fn miopenConvolutionBackwardDataGetSolution(
            Handle, Handle, Handle, Handle, Handle, usize, *mut usize, *mut miopenConvSolution_t,
        ) -> Status;
        fn miopenConvolutionBackwardDataCompileSolution(
            Handle, Handle, Handle, Handle, Handle, u64,
        ) -> Status;
        fn miopenConvolutionBackwardDataImmediate(
            Handle, Handle, Address, Handle, Address, Handle, Handle, Address, Address, usize, u64,
        ) -> Status;
        fn miopenConvolutionBackwardWeightsGetSolutionCount(
            Handle, Handle, Handle, Handle, Handle, *mut usize,
        ) -> Status;
        fn miopenConvolutionBackwardWeightsGetSolution(
            Handle, Handle, Handle, Handle, Handle, usize, *mut usize, *mut miopenConvSolution_t,
        ) -> Status;
        fn miopenConvolutionBackwardWeightsCompileSolution(
            Handle, Handle, Handle, Handle, Handle, u64,
        ) -> Status;
        fn miopenConvolutionBackwardWeightsImmediate(
            Handle, Handle, Address, Handle, Address, Handle, Handle, Address, Address, usize, u64,
        ) -> Status;
        fn miopenConvolutionBackwardBias(
            Handle, Factor, Handle, Address, Factor, Handle, Address,
        ) -> Status;

        fn miopenCreateFusionPlan(*mut Handle, miopenFusionDirection_t, Handle) -> Status;
        fn miopenDestroyFusionPlan(Handle) -> Status;
        fn miopenCreateOpConvForward(Handle, *mut Handle, Handle, Handle) -> Status;
        fn miopenCreateOpBiasForward(Handle, *mut Handle, Handle) -> Status;
        fn miopenCreateOpActivationForward(Handle, *mut Handle, miopenActivationMode_t) -> Status;
        fn miopenCompileFusionPlan(Handle, Handle) -> Status;
        fn miopenCreateOperatorArgs(*mut Handle) -> Status;
        fn miopenDestroyOperatorArgs(Handle) -> Status;
        fn miopenSetOpArgsConvForward(Handle, Handle, Factor, Factor, Address) -> Status;
        fn miopenSetOpArgsBiasForward(Handle, Handle, Factor, Factor, Address) -> Status;
        fn miopenSetOpArgsActivForward(Handle, Handle, Factor, Factor, f64, f64, f64) -> Status;
        fn miopenExecuteFusionPlan(
            Handle, Handle, Handle, Address, Handle, Address, Handle,
        ) -> Status;

        fn miopenCreateActivationDescriptor(*mut Handle) -> Status;
        fn miopenDestroyActivationDescriptor(Handle) -> Status;
        fn miopenSetActivationDescriptor(Handle, miopenActivationMode_t, f64, f64, f64) -> Status;
        fn miopenActivationForward(
            Handle, Handle, Factor, Handle, Address, Factor, Handle, Address,
        ) -> Status;
        fn miopenActivationBackward(
            Handle, Handle, Factor, Handle, Address, Handle, Address, Handle, Address, Factor,
            Handle, Address,
        ) -> Status;

        fn miopenSoftmaxForward_V2(
            Handle, Factor, Handle, Address, Factor, Handle, Address, miopenSoftmaxAlgorithm_t,
            miopenSoftmaxMode_t,
        ) -> Status;
        fn miopenSoftmaxBackward_V2(
            Handle, Factor, Handle, Address, Handle, Address, Factor, Handle, Address,
            miopenSoftmaxAlgorithm_t, miopenSoftmaxMode_t,
        ) -> Status;

        fn miopenCreatePoolingDescriptor(*mut Handle) -> Status;
        fn miopenDestroyPoolingDescriptor(Handle) -> Status;
        fn miopenSetNdPoolingDescriptor(
            Handle, miopenPoolingMode_t, c_int, *const c_int, *const c_int, *const c_int,
        ) -> Status;
        fn miopenSetPoolingIndexType(Handle, miopenIndexType_t) -> Status;
        fn miopenSetPoolingWorkSpaceIndexMode(Handle, miopenPoolingWorkspaceIndexMode_t) -> Status;
        fn miopenPoolingGetWorkSpaceSizeV2(Handle, Handle, *mut usize) -> Status;
        fn miopenPoolingForward(
            Handle, Handle, Factor, Handle, Address, Factor, Handle, Address, bool, Address, usize,
        ) -> Status;
        fn miopenPoolingBackward(
            Handle, Handle, Factor, Handle, Address, Handle, Address, Handle, Address, Factor,
            Handle, Address, Address,
        ) -> Status;

        fn miopenCreateLRNDescriptor(*mut Handle) -> Status;
        fn miopenDestroyLRNDescriptor(Handle) -> Status;
        fn miopenSetLRNDescriptor(Handle, miopenLRNMode_t, c_uint, f64, f64, f64) -> Status;
        fn miopenLRNForward(
            Handle, Handle, Factor, Handle, Address, Factor, Handle, Address, bool, Address,
        ) -> Status;

        fn miopenBatchNormalizationForwardInference(
            Handle, u32, Factor, Factor, Handle, Address, Handle, Address, Handle, Address, Address,
            Address, Address, f64,
        ) -> Status;
        fn miopenBatchNormalizationForwardTraining(
            Handle, u32, Factor, Factor, Handle, Address, Handle, Address, Handle, Address, Address,
            f64, Address, Address, f64, Address, Address,
        ) -> Status;
        fn miopenBatchNormalizationBackward(
            Handle, u32, Factor, Factor, Factor, Factor, Handle, Address, Handle, Address, Handle,
            Address, Handle, Address, Address, Address, f64, Address, Address,
        ) -> Status;
    }
}
