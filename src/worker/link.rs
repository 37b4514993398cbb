//! The worker's end of the pipes to its supervisor.

use std::fs::File;
use std::io::{self, BufReader};
use std::os::fd::AsFd;
use std::sync::mpsc::{self, Receiver};

use crate::process;
use crate::protocol::{self, Reply, Request};

pub struct Link {
    requests: Receiver<Request>,
    replies: File,
}

impl Link {
    /// Moves the pipes to private descriptors, so that a kernel's `printf` goes to standard error
    /// and no compiler inherits them.
    pub fn take_over_standard_streams() -> io::Result<Self> {
        let mut pipe = BufReader::new(File::from(io::stdin().as_fd().try_clone_to_owned()?));
        let replies = File::from(io::stdout().as_fd().try_clone_to_owned()?);
        process::redirect(io::stdin().as_fd(), File::open("/dev/null")?.as_fd())?;
        process::redirect(io::stdout().as_fd(), io::stderr().as_fd())?;
        process::write_from_background();
        let (sender, requests) = mpsc::channel();
        // A thread of its own notices a supervisor's death even while a kernel never returns.
        std::thread::spawn(move || {
            loop {
                match protocol::receive(&mut pipe) {
                    Some(Request::Quit) => return,
                    Some(request) => drop(sender.send(request)),
                    None => leave_at_once(),
                }
            }
        });
        Ok(Self { requests, replies })
    }

    pub fn next(&self) -> Option<Request> {
        self.requests.recv().ok()
    }

    pub fn send(&self, reply: &Reply) {
        if protocol::send(&mut &self.replies, reply).is_err() {
            leave_at_once();
        }
    }

    /// Leaves without running destructors, which could hang on a faulted device.
    pub fn abandon(&self, fault: String) -> ! {
        self.send(&Reply::Fault(fault));
        leave_at_once()
    }
}

/// Takes any running compiler along: the supervisor made this process the leader of a group.
fn leave_at_once() -> ! {
    process::kill_group(std::process::id());
    std::process::exit(1)
}
