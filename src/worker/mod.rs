//! The process that does the device's work: it checks and times the cases that it is sent.

mod bench;
mod check;
mod choose;
mod compiler;
mod counters;
mod data_sets;
mod dump;
mod energy;
mod hard_sets;
mod in_process;
mod link;
mod once;
mod ordering;
mod passes;
pub mod python;
mod race;
mod row;
mod sampler;
mod sanitized;
mod search;
mod tensors;
mod time_warnings;
mod timing;
mod trial;
mod values;
mod variation;
mod watch;

use std::process::ExitCode;

use crate::backends::{self, Device};
use crate::protocol::{Mode, Reply, Request, RunOptions};
use crate::record::{DeviceId, DeviceInfo};
use crate::verify::{DeviceCalculator, Probe};
use bench::Bench;
pub use compiler::serve_compiler;
pub use in_process::InProcess;
use link::Link;

struct Opened {
    id: DeviceId,
    device: Box<dyn Device>,
    host: Box<dyn Device>,
    info: DeviceInfo,
}

impl Opened {
    fn new(id: DeviceId) -> backends::Result<Self> {
        // A framework's wheels bring their own libraries, under the names that opseq looks for.
        let packages = python::import_packages(id)?;
        let device = backends::open(id)?;
        let mut info = device.info();
        info.measured = backends::peaks::load(&info);
        info.libraries.extend(packages);
        Ok(Self { id, device, host: backends::open(DeviceId::CPU)?, info })
    }

    fn bench<'a>(&'a self, link: &'a Link, options: &'a RunOptions, probe: &'a Probe) -> Bench<'a> {
        Bench {
            id: self.id,
            device: &*self.device,
            host: &*self.host,
            info: &self.info,
            link,
            options,
            probe,
            calculator: None,
            supplier: None,
        }
    }
}

pub fn serve(id: DeviceId) -> std::io::Result<ExitCode> {
    let link = Link::take_over_standard_streams()?;
    let opened = match Opened::new(id) {
        Ok(opened) => opened,
        Err(error) => {
            link.send(&Reply::Opened(Err(error.to_string())));
            return Ok(ExitCode::FAILURE);
        }
    };
    link.send(&Reply::Opened(Ok(opened.info.clone())));
    let usual = RunOptions::default();
    let probe = Probe::new(&*opened.device);
    let host_probe = Probe::on_host(&*opened.device);
    let calculator = id.backend.is_gpu().then(|| DeviceCalculator::new(&*opened.device));
    let bench = Bench { calculator: calculator.as_ref(), ..opened.bench(&link, &usual, &probe) };
    let mut next = link.next();
    while let Some(request) = next {
        match request {
            // A profiler would record the checks' own kernels.
            Request::Run(jobs, options) if options.mode == Mode::Once => {
                row::run(opened.bench(&link, &options, &host_probe), &jobs)
            }
            Request::Run(jobs, options) => row::run(Bench { options: &options, ..bench }, &jobs),
            Request::Offer(job) => link.send(&Reply::Offered(search::offer(bench, &job))),
            Request::Search(job, options) => {
                next = search::serve(Bench { options: &options, ..bench }, &job);
                continue;
            }
            // A candidate for a search that could not be set up.
            Request::Try(_) => {}
            Request::Compile(_) | Request::Quit => break,
        }
        next = link.next();
    }
    Ok(ExitCode::SUCCESS)
}
