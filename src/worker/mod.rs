//! The process that does the device's work: it checks and times the cases that it is sent.

mod check;
mod choose;
mod compiler;
mod counters;
mod dump;
mod link;
mod passes;
mod row;
mod search;
mod tensors;
mod timing;
mod trial;

use std::process::ExitCode;

use crate::backends::{self, Device};
use crate::protocol::{Reply, Request, RunOptions};
use crate::record::{DeviceId, DeviceInfo};
pub use compiler::serve_compiler;
use link::Link;

/// What all the cases of a row work with.
#[derive(Clone, Copy)]
struct Bench<'a> {
    id: DeviceId,
    device: &'a dyn Device,
    /// The CPU, which knows how much host memory is free.
    host: &'a dyn Device,
    info: &'a DeviceInfo,
    link: &'a Link,
    options: &'a RunOptions,
}

pub fn serve(id: DeviceId) -> std::io::Result<ExitCode> {
    let link = Link::take_over_standard_streams()?;
    let (device, host) =
        match backends::open(id).and_then(|device| Ok((device, backends::open(DeviceId::CPU)?))) {
            Ok(devices) => devices,
            Err(error) => {
                link.send(&Reply::Opened(Err(error.to_string())));
                return Ok(ExitCode::FAILURE);
            }
        };
    let mut info = device.info();
    info.measured = backends::peaks::load(&info);
    link.send(&Reply::Opened(Ok(info.clone())));
    let usual = RunOptions::default();
    let bench =
        Bench { id, device: &*device, host: &*host, info: &info, link: &link, options: &usual };
    let mut next = link.next();
    while let Some(request) = next {
        match request {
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
