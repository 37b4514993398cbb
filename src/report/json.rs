//! Writes results as one JSON object.

use std::borrow::Cow;
use std::io::{self, Write};

use serde::Serialize;

use super::case;
use crate::record::{CaseRecord, Header, Results};

#[derive(Serialize)]
struct Shown<'a> {
    #[serde(flatten)]
    header: &'a Header,
    cases: Vec<Cow<'a, CaseRecord>>,
}

pub fn write(out: &mut dyn Write, results: &Results) -> io::Result<()> {
    let cases = results.cases.iter().map(without_unearned_times).collect();
    write_value(out, &Shown { header: &results.header, cases })
}

pub fn write_value(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    writeln!(out)
}

fn without_unearned_times(case: &CaseRecord) -> Cow<'_, CaseRecord> {
    let status = case::status(case);
    let algos = || case.steps.iter().flat_map(|step| &step.algos);
    if status.ran() && algos().all(|algo| algo.status.ran()) {
        return Cow::Borrowed(case);
    }
    let mut shown = CaseRecord { status, time_us: case::time(case).cloned(), ..case.clone() };
    for step in &mut shown.steps {
        for algo in &mut step.algos {
            algo.time_us = case::algo_time(case, algo).cloned();
        }
        if !status.ran() {
            (step.time_us, step.alone_us) = (None, None);
            let leaders = step.tuning.iter_mut().flat_map(|tuning| &mut tuning.leaders);
            leaders.for_each(|leader| leader.time_us = None);
        }
    }
    Cow::Owned(shown)
}
