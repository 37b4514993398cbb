//! Runs a plan through worker processes, so that a crash or a hang costs one case and no more.

mod builds;
mod child;
mod collector;
mod identity;
mod lane;
mod program;
mod results_file;
mod resume;
mod rounds;
mod sanitizer;
mod schedule;
mod search;
mod shard;
mod shifts;
mod stop;
mod survey;
mod upgrades;

pub use program::Program;
pub use search::{Ending, Subject, Winner, stored_endings};
pub use shard::Shard;
pub use stop::Stop;
pub use survey::survey;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard};
use std::time::Instant;

use crate::plan::{Plan, Snapshot};
use crate::protocol::{Job, RunOptions};
use crate::record::{self, CaseRecord, DeviceId, Header, Results};
use collector::Collector;
use identity::{Describer, Description};
use lane::Lane;
use results_file::ResultsFile;
use search::Searcher;

pub struct Run<'a> {
    pub plan: &'a Plan,
    pub snapshot: &'a Snapshot,
    pub devices: &'a [DeviceId],
    /// The devices' descriptions are added once they are open.
    pub header: Header,
    pub options: RunOptions,
    pub only_case: Option<usize>,
    pub shard: Option<Shard>,
    /// How many fresh processes measure each case.
    pub rounds: usize,
    /// The results file. Unless `resume` is set, what it holds is replaced.
    pub out: Option<PathBuf>,
    pub resume: bool,
    /// Whether the results file may hold code and absolute paths.
    pub embed_sources: bool,
    /// Whether the returned cases keep their samples. The results file always does.
    pub keep_samples: bool,
    /// The command to which `--case N` is added.
    pub rerun: String,
    pub program: &'a Program,
    pub stop: &'a Stop,
    pub observer: &'a dyn Observer,
}

/// Hears how a run is going. Progress is counted in rounds of cases.
pub trait Observer: Sync {
    fn started(&self, work: usize, resumed: usize);
    /// Why saved cases are run again.
    fn repeating(&self, reason: &str);
    fn warn(&self, warning: &str);
    fn advance(&self, work: usize);
    fn finished(&self, case: &CaseRecord);
    /// What a search is doing; empty when it is over.
    fn searching(&self, status: &str);
}

pub struct Finished {
    pub results: Results,
    /// Why some cases were not run, unless a signal is why.
    pub error: Option<String>,
}

impl Run<'_> {
    /// An error means that no case was run.
    pub fn execute(&self) -> Result<Finished, String> {
        let saved = self.saved_results()?;
        let mut header = Header { planned: Some(self.planned()), ..self.header.clone() };
        let mut lanes = Vec::new();
        for &device in self.devices {
            let mut lane = Lane::open(self.program, device, self.stop)?;
            let share = |free| shifts::share_of_host(free, device, self.devices);
            lane.host_memory = self.options.host_memory.and_then(share);
            if self.options.sanitize {
                lane.sanitizer = Some(sanitizer::Sanitizer::find(device.backend)?);
            }
            header.environment.devices.push(lane.info.clone());
            lanes.push(lane);
        }
        let describer = |lane: &Lane| Describer::new(self, lane.device, &lane.info);
        let mut describers: Vec<_> = lanes.iter().map(describer).collect();
        let mut file_header = header.clone();
        let resumed = match saved {
            Some(saved) => resume::sort_saved(self, saved, &mut describers, &mut file_header)?,
            None => resume::Resumed::default(),
        };
        let create = |path: &PathBuf| {
            let cases = resumed.current.iter().chain(&resumed.others);
            ResultsFile::create(path, &file_header, cases, self.embed_sources)
        };
        let mut collector = Collector::new(self, self.out.as_ref().map(create).transpose()?);

        let rows = schedule::rows(self.plan, &header.specs, self.shard);
        let mut selected = vec![false; self.planned()];
        for &planned in rows.iter().flatten() {
            for device in 0..lanes.len() {
                let index = self.index(planned, device);
                selected[index] = self.only_case.is_none_or(|only| only == index);
            }
        }
        let wanted = resumed.current.into_iter().filter(|case| selected[case.index]);
        wanted.for_each(|case| collector.keep(case));
        let indices = (0..selected.len()).filter(|&index| selected[index]);
        let rounds = indices.map(|index| collector.rounds_left(index)).sum();
        self.observer.started(rounds, collector.cases.len());

        let describers = describers.into_iter().map(Mutex::new).collect();
        let work = Work { run: self, rows, selected, describers, collector: Mutex::new(collector) };
        shifts::work_in_shifts(lanes, |position, lane| work.drive(position, lane));
        let mut collector = work.collector.into_inner().expect("no lane panicked");
        if let Some(results_file) =
            collector.results_file.as_mut().filter(|_| !self.stop.is_requested())
        {
            collector.error = results_file.finish().err();
        }
        Ok(Finished {
            results: Results { header, cases: collector.cases.into_values().collect() },
            error: collector.error,
        })
    }

    fn saved_results(&self) -> Result<Option<Results>, String> {
        match self.out.as_ref().filter(|path| ResultsFile::holds_data(path)) {
            Some(path) if self.resume => record::read(path).map(Some),
            _ => Ok(None),
        }
    }

    /// A case's number in the run: the device is the last axis, so it varies fastest.
    fn index(&self, planned: usize, device: usize) -> usize {
        planned * self.devices.len() + device
    }

    fn planned(&self) -> usize {
        self.plan.len() * self.devices.len()
    }
}

struct Work<'a> {
    run: &'a Run<'a>,
    rows: Vec<Vec<usize>>,
    /// By the cases' numbers in the run.
    selected: Vec<bool>,
    /// One for each lane.
    describers: Vec<Mutex<Describer<'a>>>,
    collector: Mutex<Collector<'a>>,
}

impl<'a> Work<'a> {
    fn drive(&self, position: usize, mut lane: Lane) {
        let mut searcher = Searcher::new(&self.run.options, self.run.observer);
        let mut spacing = rounds::Spacing::on(lane.device.backend);
        let mut describer = self.describers[position].lock().expect("no lane panicked");
        let is_open =
            |index: usize| self.selected[index] && self.collector().rounds_left(index) > 0;
        let open_in = |row: &[usize]| -> Vec<(usize, usize)> {
            let numbered = row.iter().map(|&planned| (planned, self.run.index(planned, position)));
            numbered.filter(|&(_, index)| is_open(index)).collect()
        };
        for _ in 0..self.run.rounds {
            if self.run.stop.is_requested() || self.rows.iter().all(|row| open_in(row).is_empty()) {
                break;
            }
            std::thread::sleep(spacing.wait_at(Instant::now()));
            for row in self.rows.iter().take_while(|_| !self.run.stop.is_requested()) {
                let open = open_in(row).into_iter();
                match open.map(|(planned, index)| describer.job(planned, index)).collect() {
                    Ok(jobs) => self.run_row(&mut searcher, &mut lane, jobs),
                    Err(error) => self.collector().fail(error),
                }
                if let Some(cause) = lane.unwritten.take() {
                    self.collector().fail(cause);
                }
            }
            lane.retire_worker();
            self.collector().results_file.iter_mut().for_each(ResultsFile::compact);
        }
        lane.retire_worker();
    }

    fn run_row(&self, searcher: &mut Searcher, lane: &mut Lane, jobs: Vec<(Job, Description)>) {
        let (jobs, descriptions): (Vec<_>, Vec<_>) = jobs.into_iter().unzip();
        let descriptions: HashMap<_, _> =
            jobs.iter().map(|job| job.index).zip(descriptions).collect();
        searcher.run(lane, jobs, &descriptions, &mut |mut record| {
            if let Some(path) = self.run.snapshot.watch().first_changed() {
                return self.collector().fail(format!(
                    "{} changed during the run, which ends here so that its results have one \
                     version; run it again",
                    path.display()
                ));
            }
            descriptions[&record.index].add_to(&mut record);
            self.collector().receive(record);
        });
    }

    fn collector(&self) -> MutexGuard<'_, Collector<'a>> {
        self.collector.lock().expect("no lane panicked")
    }
}
