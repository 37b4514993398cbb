//! Puts a call to its ops, so that one they refuse is left out and does not spoil the whole spec.

use std::collections::HashMap;

use serde_json::Value;

use super::call::{Problem, Step, Tensor, Term};
use crate::ops::{self, AnyOp, Role, Written};
use crate::tensor::{Layout, MAX_RANK, TensorDesc};

pub fn check(problem: &Problem) -> Result<(), String> {
    let mut outputs = HashMap::new();
    for step in problem.form.steps.iter().filter(|step| step.op != "flush") {
        let inferred = infer(problem, step, &outputs);
        let inferred = inferred.map_err(|cause| format!("{}: {cause}", step.op))?;
        outputs.extend(step.out.iter().copied().zip(inferred));
    }
    Ok(())
}

fn infer(
    problem: &Problem,
    step: &Step,
    earlier: &HashMap<&str, TensorDesc>,
) -> Result<Vec<TensorDesc>, String> {
    let entry = ops::find(step.op).ok_or("opseq has no such op")?;
    let mut op = entry.with_keys(&Value::Object(step.keys_in(problem, &str::to_owned)))?;
    let Some(mut forward) = op.complete(&|port| format!("saved.{port}")) else {
        return outputs_of(problem, &mut *op, earlier);
    };
    let mut known = earlier.clone();
    let saved = outputs_of(problem, &mut *forward.op, earlier)?;
    known.extend(forward.outs.iter().map(String::as_str).zip(saved));
    outputs_of(problem, &mut *op, &known)
}

fn outputs_of(
    problem: &Problem,
    op: &mut dyn AnyOp,
    earlier: &HashMap<&str, TensorDesc>,
) -> Result<Vec<TensorDesc>, String> {
    let mut types = Vec::new();
    for (buffer, port) in op.ports().into_iter().enumerate() {
        let desc = match &port.input.written {
            Written::Number(_) => TensorDesc::packed(problem.dtype.working(), &[]),
            Written::Name(name) => match problem.form.tensors.iter().find(|t| t.name == name) {
                Some(tensor) => describe(problem, tensor, port.role)?,
                None => earlier[name.as_str()].clone(),
            },
        };
        types.push((port.name, desc.dtype));
        port.input.bind(buffer, desc);
    }
    let outputs = op.outputs().map_err(|error| error.cause)?;
    types.extend(outputs.iter().map(|desc| ("out", desc.dtype)));
    for (port, dtype) in types {
        if dtype.is_storage_only() && !op.takes_storage_types(port) {
            return Err(format!("{port} cannot be {dtype}"));
        }
    }
    outputs.into_iter().map(addressable).collect()
}

fn describe(problem: &Problem, tensor: &Tensor, role: Role) -> Result<TensorDesc, String> {
    let numbers = |term: &Term| {
        serde_json::from_value::<Vec<usize>>(term.value(problem, &str::to_owned))
            .map_err(|error| error.to_string())
    };
    let (dtype, layout) = match role {
        Role::Fixed(dtype) => (dtype, Layout::Nchw),
        Role::Image => (problem.dtype, problem.layout),
        _ => (problem.dtype, Layout::Nchw),
    };
    let shape = numbers(&tensor.shape)?;
    let mut desc = TensorDesc::with_layout(tensor.dtype.unwrap_or(dtype), &shape, layout);
    if let Some(strides) = &tensor.strides {
        desc.strides = numbers(strides)?;
    }
    addressable(desc)
}

fn addressable(desc: TensorDesc) -> Result<TensorDesc, String> {
    if desc.rank() > MAX_RANK {
        Err(format!("a tensor has more than {MAX_RANK} axes"))
    } else if !desc.is_addressable() {
        Err(format!("a tensor of shape {:?} is too large to address", desc.shape))
    } else if desc.dtype.is_4_bit()
        && !(desc.is_packed() && desc.shape.last().is_some_and(|size| size.is_multiple_of(2)))
    {
        Err(format!("a tensor of {} must be packed, with an even last axis", desc.dtype))
    } else {
        Ok(desc)
    }
}
