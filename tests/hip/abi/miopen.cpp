// Generated from the bindings in src/backends/hip. Do not edit.
#include "patterns.hpp"
#include <miopen/miopen.h>
CONSTANT(miopenStatusSuccess, 0);
CONSTANT(miopenStatusInvalidValue, 2);
CONSTANT(miopenStatusBadParm, 3);
CONSTANT(miopenStatusAllocFailed, 4);
CONSTANT(miopenStatusNotImplemented, 6);
CONSTANT(miopenStatusUnknownError, 7);
CONSTANT(miopenStatusUnsupportedOp, 8);
CONSTANT(miopenBNPerActivation, 0);
CONSTANT(miopenBNSpatial, 1);

ENUM(miopenDataType_t);
MEMBER(miopenDataType_t, miopenHalf, 0);
MEMBER(miopenDataType_t, miopenFloat, 1);
MEMBER(miopenDataType_t, miopenBFloat16, 5);

ENUM(miopenTensorOp_t);
MEMBER(miopenTensorOp_t, miopenTensorOpAdd, 0);

ENUM(miopenConvolutionMode_t);
MEMBER(miopenConvolutionMode_t, miopenConvolution, 0);

ENUM(miopenConvolutionAttrib_t);
MEMBER(miopenConvolutionAttrib_t, MIOPEN_CONVOLUTION_ATTRIB_FP16_ALT_IMPL, 0);

ENUM(miopenConvAlgorithm_t);
MEMBER(miopenConvAlgorithm_t, miopenConvolutionAlgoGEMM, 0);
MEMBER(miopenConvAlgorithm_t, miopenConvolutionAlgoDirect, 1);
MEMBER(miopenConvAlgorithm_t, miopenConvolutionAlgoFFT, 2);
MEMBER(miopenConvAlgorithm_t, miopenConvolutionAlgoWinograd, 3);
MEMBER(miopenConvAlgorithm_t, miopenConvolutionAlgoImplicitGEMM, 5);

ENUM(miopenFusionDirection_t);
MEMBER(miopenFusionDirection_t, miopenVerticalFusion, 0);

ENUM(miopenPoolingMode_t);
MEMBER(miopenPoolingMode_t, miopenPoolingMax, 0);
MEMBER(miopenPoolingMode_t, miopenPoolingAverage, 1);
MEMBER(miopenPoolingMode_t, miopenPoolingAverageInclusive, 2);

ENUM(miopenIndexType_t);
MEMBER(miopenIndexType_t, miopenIndexUint32, 2);

ENUM(miopenPoolingWorkspaceIndexMode_t);
MEMBER(miopenPoolingWorkspaceIndexMode_t, miopenPoolingWorkspaceIndexImage, 1);

ENUM(miopenLRNMode_t);
MEMBER(miopenLRNMode_t, miopenLRNWithinChannel, 0);
MEMBER(miopenLRNMode_t, miopenLRNCrossChannel, 1);

ENUM(miopenActivationMode_t);
MEMBER(miopenActivationMode_t, miopenActivationPASTHRU, 0);
MEMBER(miopenActivationMode_t, miopenActivationLOGISTIC, 1);
MEMBER(miopenActivationMode_t, miopenActivationTANH, 2);
MEMBER(miopenActivationMode_t, miopenActivationRELU, 3);
MEMBER(miopenActivationMode_t, miopenActivationSOFTRELU, 4);
MEMBER(miopenActivationMode_t, miopenActivationABS, 5);
MEMBER(miopenActivationMode_t, miopenActivationCLIPPEDRELU, 7);
MEMBER(miopenActivationMode_t, miopenActivationLEAKYRELU, 8);
MEMBER(miopenActivationMode_t, miopenActivationELU, 9);

ENUM(miopenSoftmaxAlgorithm_t);
MEMBER(miopenSoftmaxAlgorithm_t, MIOPEN_SOFTMAX_ACCURATE, 1);
MEMBER(miopenSoftmaxAlgorithm_t, MIOPEN_SOFTMAX_LOG, 2);

ENUM(miopenSoftmaxMode_t);
MEMBER(miopenSoftmaxMode_t, MIOPEN_SOFTMAX_MODE_CHANNEL, 1);

STRUCT(miopenConvSolution_t, 32, 8);
FIELD(miopenConvSolution_t, workspace_size, 8, Unsigned<8>);
FIELD(miopenConvSolution_t, solution_id, 16, Unsigned<8>);
FIELD(miopenConvSolution_t, algorithm, 24, miopenConvAlgorithm_t);
FUNCTION(miopenGetVersion, Unsigned<4>, Unsigned<8>*, Unsigned<8>*, Unsigned<8>*);
FUNCTION(miopenGetErrorString, Signed<1>*, Unsigned<4>);
FUNCTION(miopenCreateWithStream, Unsigned<4>, Anything**, Anything*);
FUNCTION(miopenDestroy, Unsigned<4>, Anything*);
FUNCTION(miopenCreateTensorDescriptor, Unsigned<4>, Anything**);
FUNCTION(miopenDestroyTensorDescriptor, Unsigned<4>, Anything*);
FUNCTION(miopenSetTensorDescriptor, Unsigned<4>, Anything*, miopenDataType_t, Signed<4>, Signed<4>*, Signed<4>*);
FUNCTION(miopenOpTensor, Unsigned<4>, Anything*, miopenTensorOp_t, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*);
FUNCTION(miopenCreateConvolutionDescriptor, Unsigned<4>, Anything**);
FUNCTION(miopenDestroyConvolutionDescriptor, Unsigned<4>, Anything*);
FUNCTION(miopenInitConvolutionNdDescriptor, Unsigned<4>, Anything*, Signed<4>, Signed<4>*, Signed<4>*, Signed<4>*, miopenConvolutionMode_t);
FUNCTION(miopenSetConvolutionGroupCount, Unsigned<4>, Anything*, Signed<4>);
FUNCTION(miopenSetConvolutionAttribute, Unsigned<4>, Anything*, miopenConvolutionAttrib_t, Signed<4>);
FUNCTION(miopenConvolutionForwardGetSolutionCount, Unsigned<4>, Anything*, Anything*, Anything*, Anything*, Anything*, Unsigned<8>*);
FUNCTION(miopenConvolutionForwardGetSolution, Unsigned<4>, Anything*, Anything*, Anything*, Anything*, Anything*, Unsigned<8>, Unsigned<8>*, miopenConvSolution_t*);
FUNCTION(miopenConvolutionForwardCompileSolution, Unsigned<4>, Anything*, Anything*, Anything*, Anything*, Anything*, Unsigned<8>);
FUNCTION(miopenConvolutionForwardImmediate, Unsigned<4>, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Unsigned<8>, Unsigned<8>);
FUNCTION(miopenConvolutionBackwardDataGetSolutionCount, Unsigned<4>, Anything*, Anything*, Anything*, Anything*, Anything*, Unsigned<8>*);
FUNCTION(miopenConvolutionBackwardDataGetSolution, Unsigned<4>, Anything*, Anything*, Anything*, Anything*, Anything*, Unsigned<8>, Unsigned<8>*, miopenConvSolution_t*);
FUNCTION(miopenConvolutionBackwardDataCompileSolution, Unsigned<4>, Anything*, Anything*, Anything*, Anything*, Anything*, Unsigned<8>);
FUNCTION(miopenConvolutionBackwardDataImmediate, Unsigned<4>, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Unsigned<8>, Unsigned<8>);
FUNCTION(miopenConvolutionBackwardWeightsGetSolutionCount, Unsigned<4>, Anything*, Anything*, Anything*, Anything*, Anything*, Unsigned<8>*);
FUNCTION(miopenConvolutionBackwardWeightsGetSolution, Unsigned<4>, Anything*, Anything*, Anything*, Anything*, Anything*, Unsigned<8>, Unsigned<8>*, miopenConvSolution_t*);
FUNCTION(miopenConvolutionBackwardWeightsCompileSolution, Unsigned<4>, Anything*, Anything*, Anything*, Anything*, Anything*, Unsigned<8>);
FUNCTION(miopenConvolutionBackwardWeightsImmediate, Unsigned<4>, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Unsigned<8>, Unsigned<8>);
FUNCTION(miopenConvolutionBackwardBias, Unsigned<4>, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*);
FUNCTION(miopenCreateFusionPlan, Unsigned<4>, Anything**, miopenFusionDirection_t, Anything*);
FUNCTION(miopenDestroyFusionPlan, Unsigned<4>, Anything*);
FUNCTION(miopenCreateOpConvForward, Unsigned<4>, Anything*, Anything**, Anything*, Anything*);
FUNCTION(miopenCreateOpBiasForward, Unsigned<4>, Anything*, Anything**, Anything*);
FUNCTION(miopenCreateOpActivationForward, Unsigned<4>, Anything*, Anything**, miopenActivationMode_t);
FUNCTION(miopenCompileFusionPlan, Unsigned<4>, Anything*, Anything*);
FUNCTION(miopenCreateOperatorArgs, Unsigned<4>, Anything**);
FUNCTION(miopenDestroyOperatorArgs, Unsigned<4>, Anything*);
FUNCTION(miopenSetOpArgsConvForward, Unsigned<4>, Anything*, Anything*, Anything*, Anything*, Anything*);
FUNCTION(miopenSetOpArgsBiasForward, Unsigned<4>, Anything*, Anything*, Anything*, Anything*, Anything*);
FUNCTION(miopenSetOpArgsActivForward, Unsigned<4>, Anything*, Anything*, Anything*, Anything*, Float<8>, Float<8>, Float<8>);
FUNCTION(miopenExecuteFusionPlan, Unsigned<4>, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*);
FUNCTION(miopenCreateActivationDescriptor, Unsigned<4>, Anything**);
FUNCTION(miopenDestroyActivationDescriptor, Unsigned<4>, Anything*);
FUNCTION(miopenSetActivationDescriptor, Unsigned<4>, Anything*, miopenActivationMode_t, Float<8>, Float<8>, Float<8>);
FUNCTION(miopenActivationForward, Unsigned<4>, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*);
FUNCTION(miopenActivationBackward, Unsigned<4>, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*);
FUNCTION(miopenSoftmaxForward_V2, Unsigned<4>, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, miopenSoftmaxAlgorithm_t, miopenSoftmaxMode_t);
FUNCTION(miopenSoftmaxBackward_V2, Unsigned<4>, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, miopenSoftmaxAlgorithm_t, miopenSoftmaxMode_t);
FUNCTION(miopenCreatePoolingDescriptor, Unsigned<4>, Anything**);
FUNCTION(miopenDestroyPoolingDescriptor, Unsigned<4>, Anything*);
FUNCTION(miopenSetNdPoolingDescriptor, Unsigned<4>, Anything*, miopenPoolingMode_t, Signed<4>, Signed<4>*, Signed<4>*, Signed<4>*);
FUNCTION(miopenSetPoolingIndexType, Unsigned<4>, Anything*, miopenIndexType_t);
FUNCTION(miopenSetPoolingWorkSpaceIndexMode, Unsigned<4>, Anything*, miopenPoolingWorkspaceIndexMode_t);
FUNCTION(miopenPoolingGetWorkSpaceSizeV2, Unsigned<4>, Anything*, Anything*, Unsigned<8>*);
FUNCTION(miopenPoolingForward, Unsigned<4>, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Unsigned<1>, Anything*, Unsigned<8>);
FUNCTION(miopenPoolingBackward, Unsigned<4>, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*);
FUNCTION(miopenCreateLRNDescriptor, Unsigned<4>, Anything**);
FUNCTION(miopenDestroyLRNDescriptor, Unsigned<4>, Anything*);
FUNCTION(miopenSetLRNDescriptor, Unsigned<4>, Anything*, miopenLRNMode_t, Unsigned<4>, Float<8>, Float<8>, Float<8>);
FUNCTION(miopenLRNForward, Unsigned<4>, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Unsigned<1>, Anything*);
FUNCTION(miopenBatchNormalizationForwardInference, Unsigned<4>, Anything*, Unsigned<4>, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Float<8>);
FUNCTION(miopenBatchNormalizationForwardTraining, Unsigned<4>, Anything*, Unsigned<4>, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Float<8>, Anything*, Anything*, Float<8>, Anything*, Anything*);
FUNCTION(miopenBatchNormalizationBackward, Unsigned<4>, Anything*, Unsigned<4>, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Anything*, Float<8>, Anything*, Anything*);
