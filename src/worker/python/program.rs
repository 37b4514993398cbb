//! A Python function as a program.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Object, describe, host};
use crate::backends::{Device, Error, Launch, Method, Program, Region, Result};
use crate::plan::{Case, Implementation, Step, UserKernel, Work};
use crate::record::LaunchMode;
use crate::tensor::DType;
use crate::worker::choose::Choice;

/// The `Function` of the package's `_function.py`.
struct Function {
    object: Box<dyn Object>,
    /// It returns its outputs.
    returns: bool,
    method: Method,
}

#[derive(Deserialize)]
struct Traits {
    returns: bool,
    /// It is several calls of PyTorch, which round their results.
    rounds: bool,
}

struct Call {
    object: Box<dyn Object>,
    collection: Option<Box<Call>>,
    is_host_code: bool,
}

pub fn kernel(device: &dyn Device, case: &Case, step: &Step, user: &UserKernel) -> Result<Choice> {
    let parameters = user.python.as_ref().expect("the kernel is Python's");
    let mut request = request(device, case, step)?;
    request["function"] = describe::function(&user.kernel.code, parameters);
    request["args"] = user.kernel.args.iter().map(describe::argument).collect();
    request["scratch"] = user.scratch.iter().map(describe::scratch).collect();
    let function = Function::new(host()?.object("kernel", &request)?, case, step)?;
    Ok(Choice::of_user(user, vec![Box::new(function)]))
}

/// The inner error says that PyTorch has no such op.
pub fn torch(device: &dyn Device, case: &Case, step: &Step) -> Result<Result<Choice, String>> {
    let Implementation::Torch { compile_mode, allows_tf32, .. } = &step.implementation else {
        unreachable!("the step asks for PyTorch");
    };
    let mut request = request(device, case, step)?;
    request["compile_mode"] = json!(compile_mode);
    request["allows_tf32"] = json!(allows_tf32);
    let mut ops = vec![step.work.op_name()];
    if let Work::Custom { reference: Some(reference) } = &step.work {
        let steps = reference.steps.iter().map(|step| describe::step(step, &reference.buffers));
        request["steps"] = steps.collect::<Result<_>>()?;
        request["results"] = json!(reference.outputs);
        request["function"] = (reference.function.as_ref())
            .map_or(Value::Null, |each| describe::function(&each.code, &each.parameters));
        ops = reference.steps.iter().map(|step| step.work.op_name()).collect();
    }
    let host = host()?;
    if let Some(op) = host.answer::<Option<String>>("first_unknown_op", &ops)? {
        return Ok(Err(format!("torch has no {op}")));
    }
    let mut function = Function::new(host.object("torch", &request)?, case, step)?;
    if step.work.op_name() == "dropout" {
        function.method = Method::OwnMask;
    }
    let name = if compile_mode.is_some() { "torch_compile" } else { "torch" };
    Ok(Ok(Choice {
        algo: compile_mode.clone().filter(|mode| mode != "default"),
        is_unfused: ops.len() > 1 && compile_mode.is_none(),
        ..Choice::of(name, vec![Box::new(function)])
    }))
}

fn request(device: &dyn Device, case: &Case, step: &Step) -> Result<Value> {
    if case.measure.launch == LaunchMode::Graph && device.stream().is_some() {
        let reason = "a Python function may allocate, so opseq does not capture it; use `launch: \
                      stream`, whose gate keeps the host out of the time too";
        return Err(Error::Unsupported(reason.into()));
    }
    Ok(json!({
        "step": describe::step(step, &case.buffers)?,
        "stream": device.stream(),
        "threads": case.threads,
        "sm_count": case.threads.filter(|_| device.limits().is_none()).unwrap_or_else(|| device.info().processors),
        // Nothing says how a function's results lie in memory.
        "takes_any_layout": step.work.reference_function().is_some(),
    }))
}

impl Function {
    fn new(object: Box<dyn Object>, case: &Case, step: &Step) -> Result<Self> {
        let Traits { returns, rounds } = object.answer("traits", &())?;
        let types = step.inputs.iter().chain(&step.outputs).map(|&id| case.buffers[id].desc.dtype);
        let narrowest = [DType::Bf16, DType::F16, DType::F32]
            .into_iter()
            .find(|narrow| types.clone().any(|dtype| dtype == *narrow));
        let method = narrowest.filter(|_| rounds).map_or(Method::Direct, Method::Rounding);
        Ok(Self { object, returns, method })
    }
}

impl Program for Function {
    fn bind(&self, buffers: &[Region]) -> Result<Box<dyn Launch>> {
        let addresses: Vec<usize> = buffers.iter().map(|region| region.address()).collect();
        let binding = self.object.object("bind", &addresses)?;
        let collection = self.returns.then(|| binding.object("collection", &())).transpose()?;
        Ok(Box::new(Call {
            object: binding.object("call", &())?,
            collection: collection
                .map(|object| Call { object, collection: None, is_host_code: false }.into()),
            is_host_code: true,
        }))
    }

    fn method(&self) -> Method {
        self.method
    }

    fn remarks(&self) -> Vec<String> {
        self.object.answer("remarks", &()).unwrap_or_default()
    }
}

impl Launch for Call {
    fn enqueue(&self) -> Result<()> {
        Ok(self.object.call()?)
    }

    fn is_host_code(&self) -> bool {
        self.is_host_code
    }

    fn completion(&self) -> Option<&dyn Launch> {
        self.collection.as_deref().map(|call| call as _)
    }
}
