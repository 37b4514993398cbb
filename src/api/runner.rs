//! From a plan to results.

use std::hash::{BuildHasher, RandomState};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::{Error, Plan, Results, hook, interpreter, rerun, store};
use crate::files::{Kind, Writer};
use crate::plan::Snapshot;
use crate::process::cache_folder;
use crate::protocol::{Mode, RunOptions, dump_file};
use crate::record::{self, CaseRecord, DeviceId, Environment, Header, SpecRecord};
use crate::supervisor::{Finished, Observer, Run, Shard, Stop};
use crate::{backends, plan, report};

/// Checks and times the cases of a [`Plan`] in worker processes.
///
/// The program must have called [`serve_if_worker`](crate::serve_if_worker), unless
/// [`worker_program`](Self::worker_program) names another.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Runner {
    pub(crate) devices: Vec<String>,
    pub(crate) options: RunOptions,
    pub(crate) seed: Option<u64>,
    pub(crate) only_case: Option<usize>,
    pub(crate) shard: Option<Shard>,
    pub(crate) rounds: Option<NonZeroUsize>,
    pub(crate) out: Option<PathBuf>,
    pub(crate) resume: bool,
    pub(crate) overwrite: bool,
    pub(crate) embed_sources: bool,
    /// Only reserved here: the command line writes it.
    pub(crate) trace: Option<PathBuf>,
    pub(crate) compare: Option<String>,
    pub(crate) baseline: Option<String>,
    pub(crate) worker_program: Option<PathBuf>,
}

/// Who started a run, and who follows it.
pub(crate) struct Attendance<'a> {
    /// The command that the results record.
    pub command: Vec<String>,
    pub keep_samples: bool,
    pub stop: &'a Stop,
    pub observer: &'a dyn Observer,
}

impl Runner {
    /// A runner that checks and times on the first CUDA or HIP device, or else on the CPU.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a device: `cpu`, `cuda:N`, `hip:N`, `opencl:N` or `all`. Every case runs on each.
    pub fn device(mut self, device: &str) -> Self {
        self.devices.push(device.into());
        self
    }

    /// Checks and does not time.
    pub fn check_only(mut self) -> Self {
        self.options.mode = Mode::CheckOnly;
        self
    }

    /// Repeats the fresh and hard data of an earlier run. By default each run draws a seed of its own.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = Some(seed);
        self
    }

    /// The deadline for one compile or launch, in place of the specs' own.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.options.timeout = Some(timeout);
        self
    }

    /// Saves each case as it ends, for `opseq report` and `opseq compare`. The file must be new or empty.
    pub fn save(mut self, path: impl AsRef<Path>) -> Self {
        self.out = Some(path.as_ref().into());
        self
    }

    /// Puts the specs and kernels into the results, which otherwise hold no code and no absolute path.
    pub fn embed_sources(mut self) -> Self {
        self.embed_sources = true;
        self
    }

    /// Runs the workers from this executable: opseq of the same version, or a program that is built
    /// with it and calls [`serve_if_worker`](crate::serve_if_worker). A bare name is looked for in `PATH`.
    pub fn worker_program(mut self, program: impl AsRef<Path>) -> Self {
        self.worker_program = Some(program.as_ref().into());
        self
    }

    /// Runs every case, and returns when the last has ended. Those that fail are among the results.
    ///
    /// It prints nothing and handles no signal. The workers end when this process does.
    pub fn run(&self, plan: &Plan) -> Result<Results, Error> {
        let attendance = Attendance {
            command: self.command(plan),
            keep_samples: true,
            stop: &Stop::default(),
            observer: &Unobserved,
        };
        let Finished { mut results, error } = self.execute(plan, attendance)?;
        if !self.embed_sources {
            results.make_shareable();
        }
        error.map_or(Ok(Results(results)), |error| Err(Error::run(error)))
    }

    /// An error means that no case was run.
    pub(crate) fn execute(
        &self,
        loaded: &Plan,
        Attendance { command, keep_samples, stop, observer }: Attendance,
    ) -> Result<Finished, Error> {
        let plan = &loaded.cases;
        let program = match interpreter::program_for(plan, observer)? {
            Some(python) => python,
            None => hook::program(self.worker_program.as_deref())?,
        };
        let devices = self.device_ids()?;
        self.check_selection(plan.len() * devices.len())?;
        check_threads(plan, &devices)?;
        let lacks_counter =
            |id: &&DeviceId| self.options.energy && id.backend != record::Backend::Cuda;
        if let Some(id) = devices.iter().find(lacks_counter) {
            return Err(Error::input(format!(
                "{id} has no energy counter that opseq can read; use --energy on a CUDA device"
            )));
        }
        let mut specs = self.specs(plan, &devices)?;
        backends::prune_cache();
        let snapshot = Snapshot::take(plan, cache_folder().as_deref()).map_err(Error::input)?;
        specs.iter_mut().zip(snapshot.contents(plan)).for_each(|(spec, all)| spec.contents = all);
        let inputs = loaded.paths.iter().cloned().chain(snapshot.files(plan));
        let writer = Writer::new(inputs, self.overwrite);
        self.claim_outputs(writer, plan, devices.len()).map_err(Error::run)?;
        let sources = snapshot.sources(plan);
        let is_saved = keep_samples || self.out.is_some();
        if is_saved
            && !self.embed_sources
            && let Err(error) = store::keep(&sources)
        {
            observer.warn(&format!(
                "the sources are not kept: {error}; set OPSEQ_CACHE_DIR, or add --embed-sources"
            ));
        }
        let seed = self.seed.unwrap_or_else(drawn_seed);
        let run = Run {
            plan,
            snapshot: &snapshot,
            devices: &devices,
            rerun: format!("{} --seed {seed}", rerun::command(&command)),
            header: Header { sources, ..header(command, specs) },
            options: RunOptions {
                seed,
                host_memory: Some(backends::free_host_memory()),
                ..self.options.clone()
            },
            only_case: self.only_case,
            shard: self.shard,
            rounds: self.rounds.map_or(1, NonZeroUsize::get),
            out: self.out.clone(),
            resume: self.resume,
            embed_sources: self.embed_sources,
            keep_samples,
            program: &program,
            stop,
            observer,
        };
        run.execute().map_err(Error::run)
    }

    /// The command that does what the public methods have chosen, so that results can be repeated.
    pub(super) fn command(&self, plan: &Plan) -> Vec<String> {
        let mut words = [&["opseq".into(), "run".into()], &plan.arguments[..]].concat();
        words.extend(self.devices.iter().map(|device| format!("--device={device}")));
        words.extend((self.options.mode == Mode::CheckOnly).then(|| "--check-only".into()));
        words.extend(self.embed_sources.then(|| "--embed-sources".into()));
        words.extend(self.seed.map(|seed| format!("--seed={seed}")));
        words.extend(
            self.options.timeout.map(|limit| format!("--timeout={}s", limit.as_secs_f64())),
        );
        words
    }

    fn device_ids(&self) -> Result<Vec<DeviceId>, Error> {
        if self.devices.is_empty() {
            return Ok(vec![backends::gpus().next().unwrap_or(DeviceId::CPU)]);
        }
        let mut devices = indexmap::IndexSet::new();
        for name in &self.devices {
            match name.trim() {
                "all" => devices.extend(backends::present()),
                name => drop(devices.insert(name.parse().map_err(Error::input)?)),
            }
        }
        Ok(devices.into_iter().collect())
    }

    fn check_selection(&self, cases: usize) -> Result<(), Error> {
        Err(Error::input(match self.only_case {
            Some(case) if case >= cases => {
                format!("there is no case {case}: this run's are 0 to {}", cases - 1)
            }
            None if self.options.dump.is_some() && cases > 1 => format!(
                "`--dump` takes one case and this run has {cases}; choose one with `--case N` or `--set`"
            ),
            _ => return Ok(()),
        }))
    }

    fn claim_outputs(
        &self,
        mut writer: Writer,
        plan: &plan::Plan,
        devices: usize,
    ) -> Result<(), String> {
        if let Some(folder) = &self.options.dump {
            std::fs::create_dir_all(folder).map_err(|error| {
                format!("cannot write to {}: {error}; choose another `--dump`", folder.display())
            })?;
            let case = plan.case(self.only_case.unwrap_or(0) / devices);
            for (name, _) in case.map_err(|error| error.to_string())?.names {
                writer.claim(&dump_file(folder, &name), Kind::Dump)?;
            }
        }
        let results = if self.resume { Kind::ResumedResults } else { Kind::Results };
        for (path, kind) in [(&self.out, results), (&self.trace, Kind::Trace)] {
            path.iter().try_for_each(|path| writer.claim(path, kind))?;
        }
        Ok(())
    }

    /// Each spec with the layout of its table. Of several, one that lacks the flags' axis keeps its own.
    fn specs(&self, plan: &plan::Plan, devices: &[DeviceId]) -> Result<Vec<SpecRecord>, Error> {
        let mut specs = Vec::new();
        let mut objections = Vec::new();
        for planned in plan.specs() {
            let mut axes = Vec::new();
            for (name, values) in &planned.axes {
                axes.push((name.clone(), values.iter().map(record::label).collect()));
            }
            axes.push(("device".into(), devices.iter().map(ToString::to_string).collect()));
            let lay_out = |compare, baseline| {
                let mut spec = planned.record.clone();
                report::choose_layout(&mut spec, &axes, &planned.set_axes, compare, baseline)
                    .map(|()| spec)
                    .map_err(Error::input)
            };
            let chosen = lay_out(self.compare.as_deref(), self.baseline.as_deref());
            specs.push(chosen.or_else(|objection| {
                objections.push(objection);
                lay_out(None, None)
            })?);
        }
        if objections.len() == specs.len() { Err(objections.swap_remove(0)) } else { Ok(specs) }
    }
}

fn check_threads(plan: &plan::Plan, devices: &[DeviceId]) -> Result<(), Error> {
    match plan.specs().iter().any(|spec| spec.sweeps_threads) && !devices.contains(&DeviceId::CPU) {
        true => Err(Error::input(
            "the axis `threads` changes nothing, since only the CPU has that choice; add `--device \
             cpu`, or give it one value",
        )),
        false => Ok(()),
    }
}

/// From the system's randomness, and short enough to type.
pub(super) fn drawn_seed() -> u64 {
    RandomState::new().hash_one(()) >> 32
}

/// Of a run that starts now.
pub(super) fn header(command: Vec<String>, specs: Vec<SpecRecord>) -> Header {
    Header {
        version: record::VERSION,
        environment: Environment {
            opseq: env!("CARGO_PKG_VERSION").into(),
            command,
            started: SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs()),
            os: format!("{} {}", std::env::consts::OS, std::env::consts::ARCH),
            devices: Vec::new(),
        },
        specs,
        planned: None,
        sources: Vec::new(),
        source_hashes: Vec::new(),
    }
}

struct Unobserved;

impl Observer for Unobserved {
    fn started(&self, _: usize, _: usize) {}
    fn repeating(&self, _: &str) {}
    fn warn(&self, _: &str) {}
    fn advance(&self, _: usize) {}
    fn finished(&self, _: &CaseRecord) {}
    fn searching(&self, _: &str) {}
}
