//! One worker process, seen from outside.

use std::io::BufReader;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ChildStdin, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::{Program, Stop};
use crate::process;
use crate::protocol::{self, Reply, Request};
use crate::record::{DeviceId, DeviceInfo};

const START_LIMIT: Duration = Duration::from_secs(120);
/// A profiler attached to the worker writes its report while that exits.
const EXIT_LIMIT: Duration = Duration::from_secs(120);
/// How often a wait looks for a request to stop.
const POLL: Duration = Duration::from_millis(50);

pub struct Worker {
    child: Child,
    requests: ChildStdin,
    replies: Receiver<Reply>,
}

/// Why no reply came.
pub enum Silence {
    /// How the process ended.
    Died(String),
    TimedOut,
    Stopped,
}

impl Worker {
    /// With an architecture, the worker only compiles for it and leaves a GPU alone.
    pub fn start(
        program: &Program,
        device: DeviceId,
        compile_for: Option<&str>,
        stop: &Stop,
    ) -> Result<(Self, DeviceInfo), String> {
        let mut worker = Self::spawn(program, device, compile_for)
            .map_err(|error| format!("cannot start a worker process: {error}"))?;
        let reason = match worker.receive(Some(START_LIMIT), stop) {
            Ok(Reply::Opened(Ok(info))) => return Ok((worker, info)),
            Ok(Reply::Opened(Err(reason))) => reason,
            Err(Silence::Died(how)) => format!("the worker {how} while opening it"),
            Err(Silence::Stopped) => "interrupted".into(),
            Ok(_) | Err(Silence::TimedOut) => "the worker did not answer".into(),
        };
        Err(format!("cannot use {device}: {reason}"))
    }

    fn spawn(
        program: &Program,
        device: DeviceId,
        compile_for: Option<&str>,
    ) -> std::io::Result<Self> {
        let mut child = program
            .command()?
            .arg(device.to_string())
            .args(compile_for)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let requests = child.stdin.take().expect("piped above");
        let mut pipe = BufReader::new(child.stdout.take().expect("piped above"));
        let (sender, replies) = mpsc::channel();
        std::thread::spawn(move || {
            while protocol::receive(&mut pipe).is_some_and(|reply| sender.send(reply).is_ok()) {}
        });
        Ok(Self { child, requests, replies })
    }

    /// A worker that has died shows as such in the next `receive`.
    pub fn send(&mut self, request: &Request) {
        if protocol::send(&mut self.requests, request).is_err() {
            process::kill_group(self.child.id());
        }
    }

    pub fn receive(&mut self, limit: Option<Duration>, stop: &Stop) -> Result<Reply, Silence> {
        let start = Instant::now();
        while !stop.is_requested() {
            match self.replies.recv_timeout(POLL) {
                Ok(reply) => return Ok(reply),
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Silence::Died(self.cause_of_death()));
                }
                Err(_) if limit.is_some_and(|limit| start.elapsed() > limit) => {
                    return Err(Silence::TimedOut);
                }
                Err(_) => {}
            }
        }
        Err(Silence::Stopped)
    }

    /// Lets the worker exit in good order. Dropping it kills it.
    pub fn dismiss(mut self, stop: &Stop) {
        self.send(&Request::Quit);
        let start = Instant::now();
        while matches!(self.child.try_wait(), Ok(None))
            && start.elapsed() < EXIT_LIMIT
            && !stop.is_requested()
        {
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    fn cause_of_death(&mut self) -> String {
        process::kill_group(self.child.id());
        let status = self.child.wait().ok();
        match (status.and_then(|status| status.signal()), status.and_then(|status| status.code())) {
            (Some(libc::SIGSEGV), _) => "died of a segmentation fault (SIGSEGV)".into(),
            (Some(libc::SIGKILL), _) => "was killed (SIGKILL), perhaps for lack of memory".into(),
            (Some(signal), _) => format!(
                "died of {}",
                signal_hook::low_level::signal_name(signal).unwrap_or("a signal")
            ),
            (None, Some(code)) => format!("exited with status {code}"),
            (None, None) => "vanished".into(),
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        process::kill_group(self.child.id());
        let _ = self.child.wait();
    }
}
