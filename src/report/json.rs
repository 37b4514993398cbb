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
    if status.ran() {
        return Cow::Borrowed(case);
    }
    let mut failed = CaseRecord { status, time_us: None, ..case.clone() };
    for step in &mut failed.steps {
        (step.time_us, step.alone_us) = (None, None);
    }
    Cow::Owned(failed)
}
