//! PyTorch profiler traces: a weighted case for each distinct op, and an account of the trace's time.

mod arguments;
mod attention;
mod elementwise;
mod events;
mod layers;
mod timeline;

use std::io::Read;

use indexmap::{IndexMap, IndexSet};

use super::call::{Call, Problem};
use super::{Imported, Options, Source, write};
use crate::spec::{Diagnostic, head};
use events::Events;
use timeline::Timeline;

/// The most ops that the account names.
const MOST_NAMED: usize = 12;
const MOST_STEPS: usize = 100_000;

pub fn recognise(head: &[u8]) -> bool {
    let mut start = Vec::new();
    // What was read before an error is enough to go by.
    let _ = events::unpacked(head).take(1 << 22).read_to_end(&mut start);
    let start = String::from_utf8_lossy(&start);
    start.trim_start().starts_with('{') && start.contains("\"traceEvents\"")
}

pub fn read(source: Source, options: &Options) -> Result<Imported, Diagnostic> {
    let path = source.path.clone();
    let name = path.display();
    let failed = |cause: &str, remedy| Diagnostic::new(format!("{name}: {cause}"), remedy);
    if path.metadata().is_ok_and(|file| file.len() > events::MOST_BYTES) {
        return Err(failed(events::TOO_LARGE, ""));
    }
    let events = Events::read(&source.into_bytes()?).map_err(|cause| failed(&cause, ""))?;
    if events.signatures.is_empty() {
        let remedy =
            "profile with ProfilerActivity.CPU among the activities, and record_shapes=True";
        return Err(failed("the trace holds no PyTorch op", remedy));
    } else if events.signatures.iter().all(|op| op.shapes.is_null()) {
        let remedy = "pass record_shapes=True to torch.profiler.profile";
        return Err(failed("the trace holds no shapes", remedy));
    }
    let timeline = Timeline::new(events);
    let account = account(&timeline);
    if timeline.made.is_empty() {
        let error = failed("none of the trace's ops can be imported", "");
        return Err(account.iter().fold(error, Diagnostic::note));
    }

    // Each call with the time of all its occurrences.
    let mut distinct: IndexMap<&Problem, (Call, f64)> = IndexMap::new();
    let mut order = Vec::new();
    for made in &timeline.made {
        let call = &timeline.calls[made.call];
        let entry = distinct.entry(&call.problem);
        order.push(entry.index());
        let (known, time) = entry.or_insert_with(|| (Call { count: 0, ..call.clone() }, 0.0));
        known.count += 1;
        *time += made.time;
    }
    let (calls, times): (Vec<Call>, Vec<f64>) = distinct.into_values().unzip();
    let warnings = IndexSet::<String>::from_iter(calls.iter().flat_map(|call| call.notes.clone()));
    let spec = match options.keep_order {
        true if order.len() > MOST_STEPS => {
            let cause = "it is past the limit of 100,000 steps in a case";
            return Err(failed(cause, "leave out --keep-order"));
        }
        true => write::sequence(&write::named(&calls), &order),
        false => sweep(&calls, &times),
    };
    let total = timeline.total();
    let coverage = format!(
        "the cases cover {:.1}% of the trace's {} time: {:.0} of {total:.0} µs",
        100.0 * timeline.covered() / total,
        if timeline.has_kernels { "kernel" } else { "CPU" },
        timeline.covered(),
    );
    let summary = format!("{name}: {} ops read, {} distinct", order.len(), calls.len());
    let warnings = [coverage].into_iter().chain(warnings).collect();
    Ok(Imported::new(&path, vec![spec], [account, vec![summary]].concat(), warnings))
}

/// Each record also tells how long its op took in the trace, on average.
fn sweep(calls: &[Call], times: &[f64]) -> write::Spec {
    let mut spec = write::sweep(&Vec::from_iter(calls));
    for (index, (call, time)) in calls.iter().zip(times).enumerate() {
        let mean = time / call.count as f64;
        spec.sweep["call"][index]["traced_us"] = ((mean * 1e3).round() / 1e3).into();
    }
    spec
}

/// The time that no case covers, by op, the largest first.
fn account(timeline: &Timeline) -> Vec<String> {
    let mut rest = Vec::from_iter(timeline.rest.iter().filter(|(_, time)| **time > 0.0));
    rest.sort_by(|a, b| b.1.total_cmp(a.1));
    let line = |what: &str, time: f64| {
        let share = 100.0 * time / timeline.total();
        write::yaml::one_line(&format!("left out: {share:.1}%: {}", head(what, 200)))
    };
    let others = rest.split_off(if rest.len() > MOST_NAMED { MOST_NAMED - 1 } else { rest.len() });
    let mut lines = Vec::from_iter(rest.iter().map(|(what, time)| line(what, **time)));
    if !others.is_empty() {
        let time = others.iter().map(|(_, time)| *time).sum();
        lines.push(line(&format!("{} other ops", others.len()), time));
    }
    if timeline.earlier > 0.0 {
        let time = timeline.earlier;
        lines.push(format!(
            "not counted: {time:.0} µs of kernels that were launched before the trace began"
        ));
    }
    lines
}
