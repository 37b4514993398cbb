//! Asks each back end what it finds, in a process of its own.
//!
//! A run loads one back end's libraries in a process. Together they can clash, over the version of
//! libstdc++ say, and one that works would be listed as missing.

use std::process::{Child, Stdio};

use super::Program;
use crate::protocol::WORKER_SURVEY;
use crate::record::{Backend, BackendInfo, LibraryInfo};

pub fn survey() -> Vec<BackendInfo> {
    let children = Backend::ALL.map(|backend| (backend, start(&Program::This, backend)));
    let finding = |(backend, child): (Backend, std::io::Result<Child>)| {
        answer(child).unwrap_or_else(|reason| BackendInfo {
            problem: Some(format!("the search for its devices failed: {reason}")),
            ..BackendInfo::empty(backend)
        })
    };
    children.into_iter().map(finding).collect()
}

/// With those that a worker loads only when a step needs them.
pub(super) fn libraries(program: &Program, backend: Backend) -> Vec<LibraryInfo> {
    answer(start(program, backend)).map(|found| found.libraries).unwrap_or_default()
}

fn start(program: &Program, backend: Backend) -> std::io::Result<Child> {
    let mut command = program.foreground_command()?;
    command.arg(WORKER_SURVEY).arg(backend.to_string());
    command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn()
}

fn answer(child: std::io::Result<Child>) -> Result<BackendInfo, String> {
    let output = child.and_then(Child::wait_with_output).map_err(|error| error.to_string())?;
    // A library may print before and after the answer.
    let mut lines = output.stdout.split(|&byte| byte == b'\n');
    lines
        .find_map(|line| serde_json::from_slice(line).ok())
        .ok_or_else(|| format!("its process ended with {}; check the driver", output.status))
}
