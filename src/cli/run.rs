//! `opseq run`

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use super::inputs::Inputs;
use super::profiling::Profiling;
use super::progress::Progress;
use super::report::save_trace;
use super::{Outcome, output};
use crate::api::{Attendance, Runner};
use crate::process;
use crate::protocol::{Mode, RunOptions};
use crate::record::Metric;
use crate::report::{self, Format, Style};
use crate::supervisor::{Finished, Shard, Stop};
use crate::tensor::DataSet;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  opseq run bench.yaml --steps
  opseq run bench.yaml --set dtype=f16,bf16 --set tokens=1,512
  opseq run bench.yaml --device cuda:0,cpu --format markdown
  opseq run hipblaslt.log --out results.jsonl --resume")]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    /// cpu, cuda:N, hip:N, opencl:N or all [default: the first CUDA or HIP device, else cpu]
    #[arg(long, value_name = "DEVICES", value_delimiter = ',')]
    device: Vec<String>,
    /// Runs only the case with this number
    #[arg(long, value_name = "N", conflicts_with = "shard")]
    case: Option<usize>,
    /// Runs this share of the cases, I from 0; auto reads a Slurm array or a Kubernetes indexed job
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,

    /// The axis whose values become columns
    #[arg(long, value_name = "AXIS", help_heading = "Output")]
    compare: Option<String>,
    /// The value that the others are compared with
    #[arg(long, value_name = "VALUE", help_heading = "Output", allow_negative_numbers = true)]
    baseline: Option<String>,
    /// The rate beside each time [default: the one that bounds the case]
    #[arg(long, value_enum, help_heading = "Output")]
    metric: Option<Metric>,
    /// What standard output gets
    #[arg(long, value_enum, default_value = "table", help_heading = "Output")]
    format: Format,
    /// Adds each step's time, share, implementation and error
    #[arg(long, help_heading = "Output")]
    steps: bool,
    /// Saves each case as it ends, as JSON Lines
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    out: Option<PathBuf>,
    /// Skips the cases that the --out file holds, unless they would now come out differently
    #[arg(long, requires = "out", help_heading = "Output")]
    resume: bool,
    /// Lets --out, --trace and --dump replace any file but an input of the run
    #[arg(long, conflicts_with = "resume", help_heading = "Output")]
    overwrite: bool,
    /// Puts the specs and kernels into the results, which otherwise hold no code and no absolute path
    #[arg(long, help_heading = "Output")]
    embed_sources: bool,
    /// Writes the timeline of each case's steps and kernels, for ui.perfetto.dev
    #[arg(long, value_name = "FILE", conflicts_with_all = ["check_only", "once"], help_heading = "Output")]
    trace: Option<PathBuf>,
    /// Writes every named tensor of a single case as DIR/NAME.npy
    #[arg(long, value_name = "DIR", help_heading = "Output")]
    dump: Option<PathBuf>,

    /// The data set that --dump writes, as a failure names it [default: given]
    #[arg(long, value_name = "NAME", requires = "dump", conflicts_with_all = ["no_verify", "once"], help_heading = "Output")]
    dump_set: Option<DataSet>,
    /// Repeats the fresh and hard data of an earlier run [default: drawn anew]
    #[arg(long, value_name = "N", help_heading = "Measuring")]
    seed: Option<u64>,
    /// Also runs each kernel under compute-sanitizer, Oclgrind or AddressSanitizer
    #[arg(long, conflicts_with = "once", help_heading = "Measuring")]
    sanitize: bool,
    /// Checks and does not time
    #[arg(long, conflicts_with_all = ["no_verify", "once"], help_heading = "Measuring")]
    check_only: bool,
    /// Times and does not check; the results are marked unverified
    #[arg(long, help_heading = "Measuring")]
    no_verify: bool,
    /// Runs one pass with no timer attached, for ncu, nsys, rocprof, VTune or perf
    #[arg(long, help_heading = "Measuring")]
    once: bool,
    /// Also times each step by itself; implies --steps
    #[arg(long, conflicts_with_all = ["check_only", "once"], help_heading = "Measuring")]
    alone: bool,
    /// Also holds each case under load for 3 s, and reads its energy, power and sustained time
    #[arg(long, conflicts_with_all = ["check_only", "once"], help_heading = "Measuring")]
    energy: bool,
    /// Measures in N fresh processes, so that the drift between them is known
    #[arg(long, value_name = "N", conflicts_with_all = ["check_only", "once"], help_heading = "Measuring")]
    rounds: Option<NonZeroUsize>,
    /// Searches tuning values and algorithms again, whatever earlier runs found
    #[arg(long, help_heading = "Measuring")]
    retune: bool,
    /// The deadline for one compile or launch [default: 60s]
    #[arg(long, value_name = "DURATION", value_parser = crate::spec::parse_duration, help_heading = "Measuring")]
    timeout: Option<Duration>,
    #[command(flatten)]
    profiling: Profiling,
}

pub fn run(args: Arguments) -> Outcome {
    args.profiling.export();
    let plan = args.inputs.load()?;
    let is_table = matches!(args.format, Format::Table | Format::Markdown);
    let progress = Progress::new(is_table, output::streams_meet());
    let stop = Stop::on_signals()?;
    process::survive_file_size_limit();
    let attendance = Attendance {
        command: process::arguments().iter().map(|word| word.to_string_lossy().into()).collect(),
        keep_samples: !is_table,
        stop: &stop,
        observer: &progress,
    };
    let finished = args.runner().execute(&plan, attendance);
    progress.clear();
    let Finished { mut results, error } = finished?;
    report::choose_metric(&mut results, args.metric);
    if args.format.is_for_sharing() && !args.embed_sources {
        results.make_shareable();
    }
    let style = Style::for_stdout(args.steps || args.alone);
    output::print(|out| report::write(out, &results, args.format, &style))?;
    if let Some(path) = &args.trace {
        save_trace(path, &results)?;
    }
    if let Some(error) = error {
        return Err(error.into());
    }
    if let Some(signal) = stop.signal() {
        let advice = if args.out.is_some() {
            "add `--resume` to go on"
        } else {
            "with `--out`, a run can be resumed"
        };
        output::note(format_args!("interrupted after {} cases; {advice}", results.cases.len()));
        return Ok(ExitCode::from(128 + signal));
    }
    let statuses = || results.cases.iter().map(|case| case.status);
    let none_ran = !results.cases.is_empty() && !statuses().any(|status| status.ran());
    Ok(ExitCode::from(u8::from(none_ran || statuses().any(|status| status.is_failure()))))
}

impl Arguments {
    fn runner(&self) -> Runner {
        Runner {
            devices: self.device.clone(),
            options: self.options(),
            seed: self.seed,
            only_case: self.case,
            shard: self.shard,
            rounds: self.rounds,
            out: self.out.clone(),
            resume: self.resume,
            overwrite: self.overwrite,
            embed_sources: self.embed_sources,
            trace: self.trace.clone(),
            compare: self.compare.clone(),
            baseline: self.baseline.clone(),
            worker_program: None,
        }
    }

    fn options(&self) -> RunOptions {
        let mode = match (self.check_only, self.once) {
            (true, _) => Mode::CheckOnly,
            (_, true) => Mode::Once,
            _ => Mode::Time,
        };
        RunOptions {
            mode,
            no_verify: self.no_verify,
            alone: self.alone,
            energy: self.energy,
            itt: self.profiling.itt,
            timeout: self.timeout,
            dump: self.dump.clone(),
            dump_set: self.dump_set,
            sanitize: self.sanitize,
            retune: self.retune,
            ..RunOptions::default()
        }
    }
}
