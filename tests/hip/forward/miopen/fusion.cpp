// Fusion plans of a convolution, a bias and perhaps a ReLU. Any other does not compile.

#include <deque>
#include <optional>

#include "conv.hpp"

using namespace nvidia;

namespace {

constexpr auto ALGORITHM = CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM;

struct Operator : miopenFusionOpDescriptor {};

struct Plan : miopenFusionPlanDescriptor {
    ~Plan() {
        if (workspace) cuMemFree(workspace);
    }

    miopenFusionOpDescriptor_t add(char letter) {
        letters += letter;
        return &operators.emplace_back();
    }

    // C, B and A for the convolution, the bias and the activation, in the order of `operators`.
    std::string letters;
    std::deque<Operator> operators;
    Tensor x, w, bias, y;
    Convolution window;
    miopenActivationMode_t activation = miopenActivationPASTHRU;
    std::optional<Problem> compiled;
    CUdeviceptr workspace = 0;
    size_t workspace_bytes = 0;
};

struct Arguments : miopenOperatorArgs {
    std::map<const miopenFusionOpDescriptor*, const void*> given;
};

Plan& plan_of(miopenFusionPlanDescriptor_t plan) { return *static_cast<Plan*>(plan); }

miopenStatus_t give(miopenOperatorArgs_t arguments, miopenFusionOpDescriptor_t op, const void* alpha, const void* beta,
                    const void* memory) {
    static_cast<Arguments*>(arguments)->given[op] = memory;
    return answer([&] { require_plain(alpha, beta); });
}

} // namespace

miopenStatus_t miopenCreateFusionPlan(miopenFusionPlanDescriptor_t* out, miopenFusionDirection_t direction, miopenTensorDescriptor_t x) {
    return answer([&] {
        require(direction == miopenVerticalFusion, "fusion is vertical");
        create<Plan>(out);
        plan_of(*out).x = tensor_of(x);
    });
}

miopenStatus_t miopenDestroyFusionPlan(miopenFusionPlanDescriptor_t plan) { return destroy<Plan>(plan); }
miopenStatus_t miopenCreateOperatorArgs(miopenOperatorArgs_t* out) { return create<Arguments>(out); }
miopenStatus_t miopenDestroyOperatorArgs(miopenOperatorArgs_t arguments) { return destroy<Arguments>(arguments); }

miopenStatus_t miopenCreateOpConvForward(miopenFusionPlanDescriptor_t plan, miopenFusionOpDescriptor_t* op,
                                         miopenConvolutionDescriptor_t window, miopenTensorDescriptor_t w) {
    plan_of(plan).window = *static_cast<Convolution*>(window);
    plan_of(plan).w = tensor_of(w);
    *op = plan_of(plan).add('C');
    return miopenStatusSuccess;
}

miopenStatus_t miopenCreateOpBiasForward(miopenFusionPlanDescriptor_t plan, miopenFusionOpDescriptor_t* op, miopenTensorDescriptor_t bias) {
    plan_of(plan).bias = tensor_of(bias);
    *op = plan_of(plan).add('B');
    return miopenStatusSuccess;
}

miopenStatus_t miopenCreateOpActivationForward(miopenFusionPlanDescriptor_t plan, miopenFusionOpDescriptor_t* op, miopenActivationMode_t mode) {
    plan_of(plan).activation = mode;
    *op = plan_of(plan).add('A');
    return miopenStatusSuccess;
}

miopenStatus_t miopenCompileFusionPlan(miopenHandle_t handle, miopenFusionPlanDescriptor_t descriptor) {
    Plan& plan = plan_of(descriptor);
    const bool is_known = plan.letters == "CB" || (plan.letters == "CBA" && plan.activation == miopenActivationRELU);
    if (!is_known || plan.x.shape.size() != 4) return miopenStatusUnsupportedOp;
    return answer([&] {
        plan.y = convolved(plan.x, plan.w, plan.window);
        require(plan.bias.shape == std::vector{1, plan.y.shape[1], 1, 1} && plan.bias.type == plan.x.type,
                "the bias has the input's type, and one value for each channel");
        require(plan.x.type == miopenFloat || plan.x.is_nchw(), "in NHWC a bias is added accurately only in f32");
        Problem problem(plan.x, plan.w, plan.window, plan.y);
        pass_on(cudnnGetConvolutionForwardWorkspaceSize(session_of(handle).cudnn, problem.x, problem.w, problem.window, problem.y,
                                                        ALGORITHM, &plan.workspace_bytes));
        if (cuMemAlloc(&plan.workspace, plan.workspace_bytes + 1) != CUDA_SUCCESS) throw Failure{miopenStatusAllocFailed};
        plan.compiled = problem;
    });
}

miopenStatus_t miopenSetOpArgsConvForward(miopenOperatorArgs_t arguments, miopenFusionOpDescriptor_t op, const void* alpha,
                                          const void* beta, const void* w) {
    return give(arguments, op, alpha, beta, w);
}

miopenStatus_t miopenSetOpArgsBiasForward(miopenOperatorArgs_t arguments, miopenFusionOpDescriptor_t op, const void* alpha,
                                          const void* beta, const void* bias) {
    return give(arguments, op, alpha, beta, bias);
}

miopenStatus_t miopenSetOpArgsActivForward(miopenOperatorArgs_t arguments, miopenFusionOpDescriptor_t op, const void* alpha,
                                           const void* beta, double, double, double) {
    return give(arguments, op, alpha, beta, nullptr);
}

miopenStatus_t miopenExecuteFusionPlan(miopenHandle_t handle, miopenFusionPlanDescriptor_t descriptor, miopenTensorDescriptor_t of_x,
                                       const void* x, miopenTensorDescriptor_t of_y, void* y, miopenOperatorArgs_t arguments) {
    return answer([&] {
        const Plan& plan = plan_of(descriptor);
        const auto& given = static_cast<Arguments*>(arguments)->given;
        require(plan.compiled.has_value(), "the plan was compiled");
        require(plan.x.is_like(tensor_of(of_x)) && plan.y.shape == tensor_of(of_y).shape, "the tensors are those of the plan");
        for (const Operator& op : plan.operators) require(given.count(&op), "each operator has its arguments");
        Descriptor<cudnnActivationStruct> function(cudnnCreateActivationDescriptor, cudnnDestroyActivationDescriptor);
        const auto mode = plan.activation == miopenActivationRELU ? CUDNN_ACTIVATION_RELU : CUDNN_ACTIVATION_IDENTITY;
        pass_on(cudnnSetActivationDescriptor(function, mode, CUDNN_PROPAGATE_NAN, 0));
        const Problem& problem = *plan.compiled;
        const void *w = given.at(&plan.operators[0]), *bias = given.at(&plan.operators[1]);
        pass_on(cudnnConvolutionBiasActivationForward(session_of(handle).cudnn, &ONE, problem.x, x, problem.w, w, problem.window,
                                                      ALGORITHM, reinterpret_cast<void*>(plan.workspace), plan.workspace_bytes,
                                                      &ZERO, problem.y, y, plan.bias.cudnn(), bias, function, problem.y, y));
    });
}
