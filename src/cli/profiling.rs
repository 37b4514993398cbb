//! The flags of `run` that speak to the CPU's profilers, and make oneDNN do so.

use super::output;
use crate::process;

const ITT_COLLECTOR: &str = "INTEL_LIBITTNOTIFY64";

#[derive(clap::Args)]
#[command(next_help_heading = "Measuring")]
pub struct Profiling {
    /// Has oneDNN log each primitive that it runs, which slows it; best with --once
    #[arg(long)]
    onednn_verbose: bool,
    /// Has oneDNN name the code that it generates, for this profiler
    #[arg(long, value_enum, value_name = "FORMAT")]
    jit_profile: Option<JitProfile>,
    /// Marks each launch of a step as an ITT task, for VTune; the marks are part of the time
    #[arg(long)]
    pub itt: bool,
}

/// The numbers are oneDNN's.
#[derive(Clone, Copy, clap::ValueEnum)]
enum JitProfile {
    Vtune = 1,
    /// /tmp/perf-PID.map, which `perf report` reads by itself
    PerfMap = 2,
    /// That, and a dump of the code for `perf inject --jit`
    Jitdump = 6,
}

impl Profiling {
    /// Workers inherit the variables that oneDNN reads. Call it before any thread is started.
    pub fn export(&self) {
        if self.itt && std::env::var_os(ITT_COLLECTOR).is_none() {
            output::warn(format_args!(
                "nothing collects --itt's tasks; run under VTune, which sets {ITT_COLLECTOR}"
            ));
        }
        if self.onednn_verbose {
            process::export("ONEDNN_VERBOSE", "1");
        }
        if let Some(format) = self.jit_profile {
            process::export("ONEDNN_JIT_PROFILE", &(format as u8).to_string());
        }
    }
}
