//! A worker inside its caller's process, for functions that cannot be sent to another.

use std::panic::{self, AssertUnwindSafe};

use super::link::{Abandoned, Link};
use super::python::Object;
use super::{Bench, Opened, row};
use crate::backends::{self, Result};
use crate::protocol::{Job, RunOptions};
use crate::record::{CaseRecord, DeviceId, DeviceInfo};
use crate::verify::Probe;

pub struct InProcess {
    opened: Opened,
    _tracer: Option<backends::TracerLoan>,
}

impl InProcess {
    pub fn open(id: DeviceId, is_profiled: bool) -> Result<Self> {
        let opened = Opened::new(id)?;
        Ok(Self { opened, _tracer: backends::borrow_tracer(id, !is_profiled) })
    }

    pub fn info(&self) -> &DeviceInfo {
        &self.opened.info
    }

    /// Runs one row on the data that `supplier` draws. An error has left the device unusable.
    pub fn run(
        &self,
        jobs: &[Job],
        options: &RunOptions,
        supplier: &dyn Object,
    ) -> Result<Vec<CaseRecord>, String> {
        let link = Link::InProcess(Default::default());
        let probe = Probe::new(&*self.opened.device);
        let bench = Bench { supplier: Some(supplier), ..self.opened.bench(&link, options, &probe) };
        if let Err(unwound) = panic::catch_unwind(AssertUnwindSafe(|| row::run(bench, jobs))) {
            let abandoned = unwound.downcast::<Abandoned>();
            return Err(abandoned.unwrap_or_else(|other| panic::resume_unwind(other)).0);
        }
        let Link::InProcess(finished) = link else { unreachable!("it was made above") };
        Ok(finished.into_inner())
    }
}
