//! Calls in their order, as the steps of one case.

use serde_json::{Value, json};

use super::{Spec, step_entry, tensor_entry, yaml};
use crate::import::call::{Call, Tensor};
use crate::tensor::Layout;

/// The longest run of calls whose repetition is looked for.
const LONGEST_BLOCK: usize = 4096;

/// `order` holds positions in `calls`, which is not empty. Each of `calls` owns its tensors.
pub fn sequence(calls: &[Call], order: &[usize]) -> Spec {
    let mut spec = Spec::default();
    let with_data = calls.iter().find(|call| !call.problem.form.tensors.is_empty());
    let first = &with_data.unwrap_or(&calls[0]).problem;
    let usual_type = first.type_name(first.dtype);
    spec.vars.insert("dtype".into(), usual_type.clone());

    let mut steps_of = Vec::new();
    for (call, number) in calls.iter().zip(1..) {
        let problem = &call.problem;
        // Else `x1` of call 9 would be `x` of call 19.
        let gap = |name: &str| if name.ends_with(|c: char| c.is_ascii_digit()) { "_" } else { "" };
        let rename = |name: &str| format!("{name}{}{number}", gap(name));
        for tensor in &problem.form.tensors {
            let dtype = Some(tensor.dtype.unwrap_or(problem.dtype)).filter(|dtype| {
                problem.type_name(*dtype) != usual_type || tensor.must_state_its_type()
            });
            let tensor = Tensor { dtype, ..tensor.clone() };
            let mut entry = tensor_entry(&tensor, |term| term.value(problem, &rename));
            let shape = tensor.shape.value(problem, &rename);
            if problem.layout != Layout::Nchw && tensor.strides.is_none() && shape.get(2).is_some()
            {
                if entry.is_array() {
                    entry = json!({"shape": shape});
                }
                entry["layout"] = json!(problem.layout);
            }
            spec.tensors.insert(rename(tensor.name), problem.form.respelled(entry));
        }
        let mut steps = Vec::new();
        for step in &problem.form.steps {
            let entry = step_entry(step, step.keys_in(problem, &rename), &rename);
            let mut entry = problem.form.respelled(entry);
            if let Some(name) = call.name.as_ref().filter(|_| !step.out.is_empty()) {
                entry["name"] = yaml::literal(name);
            }
            steps.push(entry);
        }
        steps_of.push(steps);
        spec.has_device_types |= problem.form.has_device_types;
    }
    spec.steps = folded(order, &steps_of);
    spec
}

/// Writes each run of equal blocks once, under `repeat`.
fn folded(mut order: &[usize], steps_of: &[Vec<Value>]) -> Vec<Value> {
    let mut steps = Vec::new();
    while let Some(&next) = order.first() {
        let (length, repeats) = longest_run(order);
        if repeats == 1 {
            steps.extend(steps_of[next].iter().cloned());
        } else {
            steps.push(json!({"repeat": repeats, "steps": folded(&order[..length], steps_of)}));
        }
        order = &order[length * repeats..];
    }
    steps
}

/// The length and count of the repeated block that covers the most of the start of `order`.
fn longest_run(order: &[usize]) -> (usize, usize) {
    let mut best = (1, 1);
    for length in (1..=LONGEST_BLOCK.min(order.len() / 2)).filter(|&n| order[n] == order[0]) {
        // A multiple of a block that repeats covers no more than that block.
        if best.1 > 1 && length % best.0 == 0 && length < best.0 * best.1 {
            continue;
        }
        let repeats = order.chunks(length).take_while(|block| *block == &order[..length]).count();
        if repeats > 1 && length * repeats > best.0 * best.1 {
            best = (length, repeats);
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeated_blocks_are_written_once() {
        let steps_of = ["a", "b", "c"].map(|name| vec![json!(name)]);
        let block = json!({"repeat": 2, "steps": [{"repeat": 2, "steps": ["a"]}, "b"]});
        let steps = folded(&[2, 0, 0, 1, 0, 0, 1, 0], &steps_of);
        assert_eq!(steps, [json!("c"), block, json!("a")]);
    }
}
