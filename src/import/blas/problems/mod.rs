//! The `--yaml` problem files of hipblaslt-bench and rocblas-bench.

mod cases;
mod include;

use crate::import::source::Source;
use crate::import::workload::Workload;
use crate::spec::{Diagnostic, SpecText, Tree};
use cases::Expander;
use include::Joined;

const MOST_PROBLEMS: usize = 200_000;
const TOO_MANY: &str = "the lists multiply out past the limit of 200,000 problems";

/// Whether it has includes, or is a list of problems that a profile log could not hold.
pub fn recognise(text: &str) -> bool {
    let is_include = |line| include::included(line).is_some_and(|name| name.ends_with(".yaml"));
    let is_list = text.lines().find(|line| is_content(line)).is_some_and(|line| {
        let key = line.strip_prefix("- ").and_then(|entry| entry.split_once(": "));
        key.is_some_and(|(key, _)| !key.trim_start_matches(['{', ' ']).contains(' '))
    });
    let is_beyond_a_log = |line: &str| match line.strip_prefix("- ") {
        Some(entry) if entry.starts_with('{') => {
            [": [", ": *", "..", "hipblaslt_function"].iter().any(|mark| entry.contains(mark))
                && !entry.contains("call_count")
                && !entry.contains("...")
        }
        Some(entry) => entry.contains(": "),
        None => false,
    };
    text.lines().any(is_include)
        || is_list && text.contains("function: ") && text.lines().any(is_beyond_a_log)
}

fn is_content(line: &str) -> bool {
    let line = line.trim();
    !(line.is_empty() || line.starts_with('#') || line == "---")
}

pub fn read(source: &Source, workload: &mut Workload) -> Result<(), Diagnostic> {
    workload.is_of_bench = true;
    let joined = Joined::read(source, workload)?;
    let tree = parse(source, &joined, workload)?;
    let mut problems = 0;
    for &document in &tree.documents {
        let section = |key| tree.find(document, key).unwrap_or_default();
        let single =
            |(key, node): &'_ (Box<str>, _)| Some((key.to_string(), tree.verbatim(*node).ok()??));
        let defaults: Vec<_> =
            tree.entries(section("Defaults")).iter().filter_map(single).collect();
        for test in tree.items(section("Tests")) {
            let place = joined.place(tree.first_line(test));
            let mut outcome = Ok(());
            let mut emit = |call| {
                problems += 1;
                outcome = match problems > MOST_PROBLEMS {
                    false => workload.add(call, place),
                    true => Err(workload.error_at(place, TOO_MANY, "shorten them")),
                };
                outcome.is_ok()
            };
            Expander { tree: &tree, defaults: &defaults, emit: &mut emit }.expand_test(test);
            outcome?;
        }
    }
    Ok(())
}

fn parse(source: &Source, joined: &Joined, workload: &Workload) -> Result<Tree, Diagnostic> {
    let text = joined.lines.iter().flat_map(|(line, _)| [line, "\n"]).collect();
    let origin = |line: usize| {
        let place = joined.place(line);
        (workload.path(place).display().to_string(), place.line as usize)
    };
    Tree::parse_with_repeated_keys(SpecText { path: source.path.clone(), text }).map_err(|error| {
        let advice = |name| format!("if {name} defines this, put that file beside this one");
        joined.missing.iter().map(advice).fold(error.traced(origin), Diagnostic::note)
    })
}
