//! Writes timelines in the Trace Event format, which Perfetto opens.
//!
//! A spec is a process and a case a thread. All start at 0, so that variants line up.

use std::io::{self, Write};

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::case;
use super::timeline::Timeline;
use crate::record::{CaseRecord, Results};

pub fn write(out: &mut dyn Write, results: &Results) -> io::Result<()> {
    write!(out, r#"{{"displayTimeUnit": "ns", "traceEvents": ["#)?;
    let mut specs = IndexSet::new();
    let mut separator = "";
    for (thread, case) in (1..).zip(&results.cases) {
        let Some(timeline) = Timeline::of(case) else { continue };
        let (spec, is_first) = specs.insert_full(&case.spec);
        let process = is_first
            .then(|| json!({"ph": "M", "name": "process_name", "args": {"name": case.spec}}));
        for mut event in process.into_iter().chain(events(case, &timeline)) {
            // A thread whose id is its process's would be shown as the main one.
            event["pid"] = (results.cases.len() + 1 + spec).into();
            event["tid"] = thread.into();
            write!(out, "{separator}\n{event}")?;
            separator = ",";
        }
    }
    writeln!(out, "\n]}}")
}

fn events(case: &CaseRecord, timeline: &Timeline) -> Vec<Value> {
    let name = format!("{} on {}", case::title(case), case.device);
    let about = json!({"status": case::status(case), "flops": case.flops, "bytes": case.bytes});
    let mut events = vec![
        json!({"ph": "M", "name": "thread_name", "args": {"name": name}}),
        slice("case", &name, 0.0, timeline.length, about),
    ];
    for span in &timeline.spans {
        let step = span.step;
        let about = json!({
            "op": step.op,
            "impl": step.implementation,
            "algo": step.algo,
            "flops": step.flops,
            "bytes": step.bytes,
        });
        events.push(slice("step", &step.name, span.start, span.duration, about));
        events.extend(
            span.kernels()
                .map(|names| slice("kernel", &names, span.start, span.duration, json!({}))),
        );
    }
    events
}

/// Both ends are rounded to nanoseconds, since slices that overlap by one would not nest.
fn slice(category: &str, name: &str, start: f64, duration: f64, about: Value) -> Value {
    let [from, to] = [start, start + duration].map(|time| (time * 1e3).round());
    json!({
        "ph": "X",
        "cat": category,
        "name": name,
        "ts": from / 1e3,
        "dur": (to - from) / 1e3,
        "args": about,
    })
}
