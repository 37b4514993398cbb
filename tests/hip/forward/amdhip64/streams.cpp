// Streams, events and graphs.

#include "status.hpp"

static CUevent cuda_event(hipEvent_t event) { return reinterpret_cast<CUevent>(event); }
static CUgraphExec cuda_instance(hipGraphExec_t instance) { return reinterpret_cast<CUgraphExec>(instance); }

hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned flags) {
    REQUIRE(flags == hipStreamDefault || flags == hipStreamNonBlocking);
    const unsigned cuda_flags = flags == hipStreamNonBlocking ? CU_STREAM_NON_BLOCKING : CU_STREAM_DEFAULT;
    return outcome(cuStreamCreate(reinterpret_cast<CUstream*>(stream), cuda_flags));
}

hipError_t hipStreamDestroy(hipStream_t stream) { return outcome(cuStreamDestroy(cuda_stream(stream))); }
hipError_t hipStreamSynchronize(hipStream_t stream) { return outcome(cuStreamSynchronize(cuda_stream(stream))); }

hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned flags) {
    REQUIRE(flags == hipEventDefault || flags == hipEventDisableSystemFence);
    return outcome(cuEventCreate(reinterpret_cast<CUevent*>(event), CU_EVENT_DEFAULT));
}

hipError_t hipEventDestroy(hipEvent_t event) { return outcome(cuEventDestroy(cuda_event(event))); }

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
    return outcome(cuEventRecord(cuda_event(event), cuda_stream(stream)));
}

hipError_t hipEventElapsedTime(float* millis, hipEvent_t start, hipEvent_t end) {
    return outcome(cuEventElapsedTime(millis, cuda_event(start), cuda_event(end)));
}

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode mode) {
    REQUIRE(stream && mode == hipStreamCaptureModeThreadLocal);
    return outcome(cuStreamBeginCapture(cuda_stream(stream), CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
}

hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t* graph) {
    return outcome(cuStreamEndCapture(cuda_stream(stream), reinterpret_cast<CUgraph*>(graph)));
}

hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t* instance, hipGraph_t graph, unsigned long long flags) {
    REQUIRE(flags == 0);
    return outcome(cuGraphInstantiateWithFlags(reinterpret_cast<CUgraphExec*>(instance), reinterpret_cast<CUgraph>(graph), 0));
}

hipError_t hipGraphUpload(hipGraphExec_t instance, hipStream_t stream) {
    return outcome(cuGraphUpload(cuda_instance(instance), cuda_stream(stream)));
}

hipError_t hipGraphLaunch(hipGraphExec_t instance, hipStream_t stream) {
    return outcome(cuGraphLaunch(cuda_instance(instance), cuda_stream(stream)));
}

hipError_t hipGraphDestroy(hipGraph_t graph) { return outcome(cuGraphDestroy(reinterpret_cast<CUgraph>(graph))); }
hipError_t hipGraphExecDestroy(hipGraphExec_t instance) { return outcome(cuGraphExecDestroy(cuda_instance(instance))); }
