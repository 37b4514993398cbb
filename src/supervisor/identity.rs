//! Everything that could change a case's result, part by part.
//!
//! `--resume` holds a saved result against all of it. Searches and `compare` use the parts that
//! concern them. The seed is none of them: a result must hold on any.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::time::Duration;

use xxhash_rust::xxh3::xxh3_64;

use super::Run;
use super::builds::{Builds, Built};
use crate::plan::{Case, Contents, Implementation, KernelHash, MeasureOptions, Problem, Step};
use crate::protocol::{DEFAULT_TIMEOUT, Job, Mode};
use crate::record::{CaseRecord, DeviceId, DeviceInfo, Identity, Status, label};

const TIMEOUT: &str = "timeout";
/// How the names of the environment variables start that steer libraries.
const STEERING: [&str; 10] = [
    "OMP_",
    "ONEDNN_",
    "DNNL_",
    "CUBLAS",
    "CUDNN_",
    "NVIDIA_TF32",
    "HIPBLAS",
    "ROCBLAS_",
    "MIOPEN_",
    "OPSEQ_BUILTIN",
];

/// What is known of a case before it runs.
pub struct Description {
    /// Only the parts that this run asks for: one that does not time has none on timing.
    identity: Identity,
    pub steps: Vec<StepDescription>,
    /// What every search in the case depends on.
    of_searches: u64,
    pub timeout: Duration,
}

pub struct StepDescription {
    pub kernel: Option<KernelHash>,
    built: Option<Built>,
    arithmetic: Option<String>,
}

/// Makes the jobs of one device.
pub struct Describer<'a> {
    run: &'a Run<'a>,
    device: DeviceInfo,
    builds: Builds<'a>,
}

impl<'a> Describer<'a> {
    pub fn new(run: &'a Run, id: DeviceId, device: &DeviceInfo) -> Self {
        Self { run, device: device.clone(), builds: Builds::new(run, id) }
    }

    /// The plan's case as the run's case `index`.
    pub fn job(&mut self, planned: usize, index: usize) -> Result<(Job, Description), String> {
        let Run { plan, snapshot, options, .. } = self.run;
        let mut case = plan.case_on(planned, &self.device).map_err(|error| error.to_string())?;
        let kernels: Vec<_> = case.steps().map(|step| snapshot.kernel_hash(step)).collect();
        snapshot.redirect(&mut case);
        let timeout = options.timeout.or(case.measure.timeout).unwrap_or(DEFAULT_TIMEOUT);
        let describe = |(step, kernel)| StepDescription {
            kernel,
            built: self.builds.of(step, timeout),
            arithmetic: Problem::arithmetic_of_reference(step),
        };
        let steps: Vec<_> = case.steps().zip(kernels).map(describe).collect();

        let mut parts = self.of_work(&case, &steps);
        let MeasureOptions { cache, launch, workspace, rotate_size, .. } = case.measure;
        let conditions = (cache, launch, workspace, rotate_size, case.threads);
        let shared = ["opseq", "device", "variables", "data"]
            .map(|name| parts.iter().find(|part| part.0 == name));
        let of_searches = hash(&(shared, case.verify, case.data, conditions));
        parts.extend((!options.no_verify).then(|| ("verify", hashed(&(case.verify, case.data)))));
        parts.extend(options.sanitize.then(|| ("sanitize", "true".into())));
        if options.mode == Mode::Time {
            parts.extend(self.of_timing(&case));
            parts.extend(options.energy.then(|| ("energy", "true".into())));
        }
        let identity = parts.into_iter().map(|(name, value)| (name.into(), value)).collect();
        Ok((Job { index, case }, Description { identity, steps, of_searches, timeout }))
    }

    fn of_work(&self, case: &Case, steps: &[StepDescription]) -> Vec<(&'static str, String)> {
        let DeviceInfo { name, architecture, processors, .. } = &self.device;
        let versions: Vec<_> = self.device.versions().collect();
        let choices: Vec<_> = case.steps().zip(steps).map(choice).collect();
        let tensors = case.buffers.iter().map(|buffer| {
            let is_stated = matches!(buffer.contents, Some(Contents::Fill { is_stated: true, .. }));
            (&buffer.name, buffer.is_static, is_stated)
        });
        let builds: Vec<_> =
            steps.iter().filter_map(|step| Some(step.built.as_ref()?.digest)).collect();
        vec![
            ("opseq", env!("CARGO_PKG_VERSION").into()),
            ("device", hashed(&(name, architecture, processors, versions))),
            ("steps", hashed(&(choices, tensors.collect::<Vec<_>>(), case.measure.workspace))),
            ("compiler's input", if builds.is_empty() { "none".into() } else { hashed(&builds) }),
            ("data", format!("#{:016x}", self.run.snapshot.data_hash(case))),
            ("variables", steering_variables()),
            ("weight", case.weight.to_string()),
            ("threads", case.threads.map_or("all".into(), |count| count.to_string())),
        ]
    }

    fn of_timing(&self, case: &Case) -> [(&'static str, String); 5] {
        let Run { options, rounds, .. } = self.run;
        let measure =
            MeasureOptions { timeout: None, cache: Default::default(), ..case.measure.clone() };
        [
            ("cache", label(&serde_json::json!(case.measure.cache))),
            ("measure", hashed(&measure)),
            ("rounds", rounds.to_string()),
            ("alone", options.alone.to_string()),
            ("itt", options.itt.to_string()),
        ]
    }
}

fn steering_variables() -> String {
    let steers = |name: &str| {
        STEERING.iter().any(|start| name.starts_with(start))
            && !["_DIR", "_PATH"].iter().any(|end| name.ends_with(end))
    };
    let set: BTreeMap<_, _> =
        std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(steers)).collect();
    if set.is_empty() { "none".into() } else { hashed(&set) }
}

fn choice((step, described): (&Step, &StepDescription)) -> u64 {
    let implementation = match &step.implementation {
        Implementation::Kernel(user) => user.name.clone(),
        Implementation::Tuned(space) => space.name.clone(),
        other => format!("{other:?}"),
    };
    hash(&(&step.name, implementation, &step.algo, described.kernel.map(|hash| hash.digest)))
}

fn hash(value: &impl Debug) -> u64 {
    xxh3_64(format!("{value:?}").as_bytes())
}

fn hashed(value: &impl Debug) -> String {
    format!("#{:016x}", hash(value))
}

fn timed_out(record: &CaseRecord) -> bool {
    record.status == Status::Timeout
        || record.steps.iter().any(|step| {
            let rejections = step.tuning.iter().flat_map(|tuning| &tuning.rejections);
            let algos = step.algos.iter().map(|algo| algo.status);
            rejections.map(|each| each.status).chain(algos).any(|status| status == Status::Timeout)
        })
}

impl StepDescription {
    pub fn kernel_hash(&self) -> Option<String> {
        self.kernel.map(|hash| format!("{:08x}", hash.digest >> 32))
    }
}

impl Description {
    /// What a search for this step depends on, beyond its op and its tensors.
    pub fn of_search(&self, step: usize) -> u64 {
        let StepDescription { kernel, built, .. } = &self.steps[step];
        hash(&(self.of_searches, kernel.map(|hash| hash.digest), built.as_ref().map(|b| b.digest)))
    }

    pub fn add_to(&self, record: &mut CaseRecord) {
        record.identity = self.identity.clone();
        // The deadline changes a result only where it was missed.
        if timed_out(record) {
            record.identity.insert(TIMEOUT.into(), self.timeout.as_secs_f64().to_string());
        }
        for (step, described) in record.steps.iter_mut().zip(&self.steps) {
            step.kernel_hash = described.kernel_hash();
            step.compiler = described.built.as_ref().map(|built| built.compiler.clone());
            step.arithmetic = step.arithmetic.take().or(described.arithmetic.clone());
        }
    }

    /// The first part in which a saved result is not what this run would get.
    pub fn first_change_since(&self, saved: &CaseRecord) -> Option<&str> {
        let changed =
            self.identity.iter().find(|(name, now)| saved.identity.get(*name) != Some(now));
        let deadline = saved.identity.get(TIMEOUT).and_then(|seconds| seconds.parse::<f64>().ok());
        let has_more_time = deadline.is_some_and(|then| then < self.timeout.as_secs_f64());
        changed.map(|(name, _)| name.as_str()).or(has_more_time.then_some(TIMEOUT))
    }
}
