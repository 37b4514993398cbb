// Immediate mode. Each of cuDNN's named algorithms stands for one solution.

#include "conv.hpp"

using namespace nvidia;

namespace {

enum Pass { FORWARD, DATA, FILTER };
enum Reach { ALL, ONLY_F32, ONLY_3X3 };

struct Solution {
    Pass pass;
    int cudnn;
    miopenConvAlgorithm_t kind;
    Reach reach = ALL;

    uint64_t id() const { return 100 * (pass + 1) + cudnn; }
};

// In the order of preference. ALGO_0 adds in the output's type, and the unfused Winograd has far
// larger tiles than any of MIOpen's for other filters.
const Solution SOLUTIONS[] = {
    {FORWARD, CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM, miopenConvolutionAlgoImplicitGEMM},
    {FORWARD, CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM, miopenConvolutionAlgoDirect},
    {FORWARD, CUDNN_CONVOLUTION_FWD_ALGO_GEMM, miopenConvolutionAlgoGEMM},
    {FORWARD, CUDNN_CONVOLUTION_FWD_ALGO_WINOGRAD_NONFUSED, miopenConvolutionAlgoWinograd, ONLY_3X3},
    {FORWARD, CUDNN_CONVOLUTION_FWD_ALGO_FFT, miopenConvolutionAlgoFFT, ONLY_F32},
    {DATA, CUDNN_CONVOLUTION_BWD_DATA_ALGO_1, miopenConvolutionAlgoImplicitGEMM},
    {DATA, CUDNN_CONVOLUTION_BWD_DATA_ALGO_0, miopenConvolutionAlgoDirect, ONLY_F32},
    {DATA, CUDNN_CONVOLUTION_BWD_DATA_ALGO_WINOGRAD_NONFUSED, miopenConvolutionAlgoWinograd, ONLY_3X3},
    {DATA, CUDNN_CONVOLUTION_BWD_DATA_ALGO_FFT, miopenConvolutionAlgoFFT, ONLY_F32},
    {FILTER, CUDNN_CONVOLUTION_BWD_FILTER_ALGO_1, miopenConvolutionAlgoImplicitGEMM},
    {FILTER, CUDNN_CONVOLUTION_BWD_FILTER_ALGO_0, miopenConvolutionAlgoDirect, ONLY_F32},
    {FILTER, CUDNN_CONVOLUTION_BWD_FILTER_ALGO_WINOGRAD_NONFUSED, miopenConvolutionAlgoWinograd, ONLY_3X3},
};

// A problem in one direction, from the arguments that all the calls of a pass share.
struct Task : Problem {
    Task(Pass pass, miopenHandle_t handle, miopenTensorDescriptor_t x, miopenTensorDescriptor_t w,
         miopenConvolutionDescriptor_t window, miopenTensorDescriptor_t y)
        : Problem(tensor_of(x), tensor_of(w), *static_cast<Convolution*>(window), tensor_of(y)), pass(pass),
          session(session_of(handle)) {}

    cudnnStatus_t size_workspace(int algo, size_t* bytes) const {
        cudnnHandle_t cudnn = session.cudnn;
        if (pass == FORWARD) return cudnnGetConvolutionForwardWorkspaceSize(cudnn, x, w, window, y, cudnnConvolutionFwdAlgo_t(algo), bytes);
        if (pass == DATA) return cudnnGetConvolutionBackwardDataWorkspaceSize(cudnn, w, y, window, x, cudnnConvolutionBwdDataAlgo_t(algo), bytes);
        return cudnnGetConvolutionBackwardFilterWorkspaceSize(cudnn, x, y, window, w, cudnnConvolutionBwdFilterAlgo_t(algo), bytes);
    }

    std::vector<miopenConvSolution_t> solutions() const {
        std::vector<miopenConvSolution_t> found;
        for (const Solution& each : SOLUTIONS) {
            size_t bytes = 0;
            const bool applies = each.pass == pass && (each.reach != ONLY_F32 || is_f32) && (each.reach != ONLY_3X3 || is_3x3);
            if (applies && size_workspace(each.cudnn, &bytes) == CUDNN_STATUS_SUCCESS) {
                found.push_back({float(found.size() + 1), bytes, each.id(), each.kind});
            }
        }
        return found;
    }

    void fetch(size_t room, size_t* count, miopenConvSolution_t* out) const {
        require(room > 0, "there is room for a solution");
        auto found = solutions();
        *count = std::min(room, found.size());
        std::copy_n(found.begin(), *count, out);
    }

    std::vector<int> key_with(uint64_t id) const {
        std::vector<int> whole = key;
        whole.insert(whole.end(), {pass, int(id)});
        return whole;
    }

    void compile(uint64_t id) const {
        auto found = solutions();
        require(std::any_of(found.begin(), found.end(), [&](auto& each) { return each.solution_id == id; }), "the solution applies");
        session.compiled.insert(key_with(id));
    }

    // `a` and `b` are in MIOpen's order.
    void run(const void* a, const void* b, void* out, void* workspace, size_t bytes, uint64_t id) const {
        require(session.compiled.count(key_with(id)), "the solution was compiled beforehand");
        require(!workspace == !bytes, "a workspace has both an address and a size");
        const int algo = id % 100;
        cudnnHandle_t cudnn = session.cudnn;
        if (pass == FORWARD) {
            pass_on(cudnnConvolutionForward(cudnn, &ONE, x, b, w, a, window, cudnnConvolutionFwdAlgo_t(algo), workspace, bytes, &ZERO, y, out));
        } else if (pass == DATA) {
            pass_on(cudnnConvolutionBackwardData(cudnn, &ONE, w, b, y, a, window, cudnnConvolutionBwdDataAlgo_t(algo), workspace, bytes, &ZERO, x, out));
        } else {
            pass_on(cudnnConvolutionBackwardFilter(cudnn, &ONE, x, b, y, a, window, cudnnConvolutionBwdFilterAlgo_t(algo), workspace, bytes, &ZERO, w, out));
        }
    }

    Pass pass;
    Session& session;
};

using Desc = miopenTensorDescriptor_t;
using Window = miopenConvolutionDescriptor_t;

} // namespace

// The four calls of a pass, which takes the tensors x, w and y in the order A, B, OUT.
#define IMMEDIATE_MODE(Name, PASS, A, B, OUT)                                                                            \
    miopenStatus_t miopenConvolution##Name##GetSolutionCount(miopenHandle_t handle, Desc A, Desc B, Window window,       \
                                                             Desc OUT, size_t* count) {                                  \
        return answer([&] { *count = Task(PASS, handle, x, w, window, y).solutions().size(); });                         \
    }                                                                                                                    \
    miopenStatus_t miopenConvolution##Name##GetSolution(miopenHandle_t handle, Desc A, Desc B, Window window, Desc OUT,  \
                                                        size_t room, size_t* count, miopenConvSolution_t* found) {       \
        return answer([&] { Task(PASS, handle, x, w, window, y).fetch(room, count, found); });                           \
    }                                                                                                                    \
    miopenStatus_t miopenConvolution##Name##CompileSolution(miopenHandle_t handle, Desc A, Desc B, Window window,        \
                                                            Desc OUT, uint64_t id) {                                     \
        return answer([&] { Task(PASS, handle, x, w, window, y).compile(id); });                                         \
    }                                                                                                                    \
    miopenStatus_t miopenConvolution##Name##Immediate(miopenHandle_t handle, Desc A, const void* a, Desc B,              \
                                                      const void* b, Window window, Desc OUT, void* out,                 \
                                                      void* workspace, size_t bytes, uint64_t id) {                      \
        return answer([&] { Task(PASS, handle, x, w, window, y).run(a, b, out, workspace, bytes, id); });                \
    }

IMMEDIATE_MODE(Forward, FORWARD, w, x, y)
IMMEDIATE_MODE(BackwardData, DATA, y, w, x)
IMMEDIATE_MODE(BackwardWeights, FILTER, y, x, w)
