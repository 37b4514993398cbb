//! The names of a table's rows: short, and different for different calls.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::yaml;
use crate::import::call::Call;
use crate::tensor::Layout;

pub fn labels(calls: &[&Call]) -> Vec<String> {
    let first = &calls[0].problem;
    let types_differ = calls.iter().any(|call| call.problem.dtype != first.dtype);
    let layouts_differ = calls.iter().any(|call| call.problem.layout != first.layout);
    let label = |call: &&Call| {
        let problem = &call.problem;
        let described = || format!("{} {}", problem.form.name, problem.sizes);
        let mut label = call.name.clone().unwrap_or_else(described);
        if types_differ {
            label += &format!(" {}", yaml::flow(&problem.type_name(problem.dtype)));
        }
        if layouts_differ && problem.layout == Layout::Nhwc {
            label += " nhwc";
        }
        label
    };
    let mut labels: Vec<String> = calls.iter().map(label).collect();

    for group in namesakes(&labels) {
        let described =
            |index: usize| (&calls[index].problem.form.name, &calls[index].problem.sizes);
        let (form, sizes) = described(group[0]);
        let forms_differ = group.iter().any(|&index| described(index).0 != form);
        let sizes_differ = group.iter().any(|&index| described(index).1 != sizes);
        for index in group {
            let (form, sizes) = described(index);
            if forms_differ {
                labels[index] += &format!(" {form}");
            }
            if sizes_differ {
                labels[index] += &format!(" {sizes}");
            }
        }
    }
    for group in namesakes(&labels) {
        for &index in &group {
            for (name, value) in &calls[index].problem.fields {
                if group.iter().any(|&other| calls[other].problem.field(name) != Some(value)) {
                    labels[index] += &format!(" {name}={}", yaml::flow(value).replace(' ', ""));
                }
            }
        }
    }
    numbered(labels)
}

/// Each call that has no name of its own takes its label.
pub fn named(calls: &[Call]) -> Vec<Call> {
    let labelled = calls.iter().cloned().zip(labels(&Vec::from_iter(calls)));
    labelled.map(|(call, label)| Call { name: call.name.or(Some(label)), ..call }).collect()
}

/// Gives the repeats of a name ` #2`, ` #3` and so on.
pub fn numbered(names: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut seen = HashMap::new();
    let number = |name: String| match *seen.entry(name.clone()).and_modify(|n| *n += 1).or_insert(1)
    {
        1 => name,
        repeat => format!("{name} #{repeat}"),
    };
    names.into_iter().map(number).collect()
}

/// The positions of each label that occurs more than once.
fn namesakes(labels: &[String]) -> Vec<Vec<usize>> {
    let mut groups: IndexMap<&str, Vec<usize>> = IndexMap::new();
    for (index, label) in labels.iter().enumerate() {
        groups.entry(label).or_default().push(index);
    }
    groups.into_values().filter(|group| group.len() > 1).collect()
}
