//! `opseq.bench`: one row after another in the caller's own process.

use serde::Deserialize;

use super::Object;
use crate::api::runner::{drawn_seed, header};
use crate::api::{Error, Loader, Results};
use crate::protocol::{Job, Mode, RunOptions};
use crate::record::{self, Params, ReportOptions, SpecRecord};
use crate::worker::InProcess;

#[derive(Deserialize)]
struct Settings {
    name: String,
    device: String,
    /// Of the functions, the baseline first.
    names: Vec<String>,
    check_only: bool,
    seed: Option<u64>,
    /// A profiler holds the tracer.
    is_profiled: bool,
}

/// One point of the sweep.
#[derive(Deserialize)]
struct Row {
    /// It has a case for each function, and none of the user's own words.
    spec: String,
    params: Params,
}

/// `settings` are JSON. `sweep` answers `next_row` until it has none, and `draw` for that row.
pub fn bench(settings: &str, sweep: &dyn Object) -> Result<Results, Error> {
    let settings: Settings = serde_json::from_str(settings).map_err(Error::input)?;
    let device = settings.device.parse().map_err(Error::input)?;
    let worker = InProcess::open(device, settings.is_profiled)
        .map_err(|cause| Error::run(format!("cannot use {device}: {cause}")))?;
    let options = RunOptions {
        mode: if settings.check_only { Mode::CheckOnly } else { Mode::Time },
        seed: settings.seed.unwrap_or_else(drawn_seed),
        ..RunOptions::default()
    };
    let mut cases = Vec::new();
    while let Some(row) = sweep.answer::<Option<Row>>("next_row", &()).map_err(Error::run)? {
        let plan = Loader::new().text("opseq.bench.yaml", row.spec).load()?.cases;
        let first = cases.len();
        let job = |planned: usize| {
            let mut case = plan.case_on(planned, worker.info()).map_err(Error::input)?;
            case.spec = settings.name.clone();
            case.params = row.params.clone();
            case.params.insert("impl".into(), settings.names[planned].clone().into());
            Ok(Job { index: first + planned, case })
        };
        let jobs = (0..plan.len()).map(job).collect::<Result<Vec<_>, Error>>()?;
        for mut record in worker.run(&jobs, &options, sweep).map_err(Error::run)? {
            record.seed = Some(options.seed);
            let name = &settings.names[record.index - first];
            for ran in record.steps.iter_mut().flat_map(|step| &mut step.implementation) {
                ran.clone_from(name);
            }
            cases.push(record);
        }
    }
    cases.sort_by_key(|case| case.index);

    let report = ReportOptions {
        compare: (settings.names.len() > 1).then(|| "impl".into()),
        ..ReportOptions::default()
    };
    let spec = SpecRecord { name: settings.name, report, ..SpecRecord::default() };
    let mut header = header(vec!["opseq.bench".into()], vec![spec]);
    header.planned = Some(cases.len());
    header.environment.devices.push(worker.info().clone());
    Ok(Results(record::Results { header, cases }))
}
