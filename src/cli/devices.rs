//! `opseq devices`: the devices and libraries found, and how to get those missing.

use std::io::{self, Write};
use std::process::ExitCode;

use indexmap::IndexSet;

use super::{Outcome, Refusal, output, peaks};
use crate::backends;
use crate::record::{BackendInfo, DeviceId, DeviceInfo, LibraryInfo, Peaks};
use crate::report::{number, text};
use crate::supervisor::{self, Stop};

const WIDTH: usize = 100;
const LABEL_WIDTH: usize = 11;

#[derive(clap::Args)]
#[command(after_help = "\
Libraries are looked for in OPSEQ_LIBRARY_PATH, the loader's path, the vendor's
installation (CUDA_HOME, ROCM_PATH) and the active conda or Python environment.

Examples:
  opseq devices
  opseq devices --format json")]
pub struct Arguments {
    /// What standard output gets
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Measures copy bandwidth and product rates, which `--steps` then compares each step with
    #[arg(long)]
    measure: bool,
    /// The devices to measure [default: all]
    #[arg(long, value_name = "DEVICES", value_delimiter = ',', requires = "measure")]
    device: Vec<DeviceId>,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    /// For a terminal
    #[default]
    Table,
    /// Everything, as one object
    Json,
}

pub fn run(arguments: Arguments) -> Outcome {
    let mut backends = supervisor::survey();
    let warnings: IndexSet<_> = backends.iter().flat_map(|backend| &backend.warnings).collect();
    warnings.iter().for_each(|warning| output::warn(text::line(warning)));
    let mut devices: Vec<_> =
        backends.iter_mut().flat_map(|backend| &mut backend.devices).collect();
    devices.iter_mut().for_each(|device| device.measured = backends::peaks::load(device));
    if arguments.measure
        && let Some(signal) = measure(&mut devices, &arguments.device)?
    {
        return Ok(ExitCode::from(128 + signal));
    }
    output::print(|out| match arguments.format {
        Format::Table => backends.iter().enumerate().try_for_each(|(index, backend)| {
            write!(out, "{}", if index == 0 { "" } else { "\n" })?;
            write_backend(out, backend)
        }),
        Format::Json => writeln!(out, "{:#}", serde_json::json!({ "backends": backends })),
    })?;
    Ok(ExitCode::SUCCESS)
}

/// Gives the signal that ended it early, if one did.
fn measure(devices: &mut [&mut DeviceInfo], wanted: &[DeviceId]) -> Result<Option<u8>, Refusal> {
    let wanted: Vec<String> = wanted.iter().map(DeviceId::to_string).collect();
    if let Some(id) = wanted.iter().find(|id| devices.iter().all(|device| device.id != **id)) {
        return Err(format!("there is no {id}; `opseq devices` lists those found").into());
    }
    let stop = Stop::on_signals()?;
    let is_wanted = |id: &String| wanted.is_empty() || wanted.contains(id);
    for device in devices.iter_mut().filter(|device| is_wanted(&device.id)) {
        output::note(format_args!("measuring {}", device.id));
        let Some(peaks) = peaks::measure(device, &stop)? else { break };
        if let Err(error) = backends::peaks::store(device, &peaks) {
            output::warn(format_args!("the peaks were not saved: {error}; set OPSEQ_CACHE_DIR"));
        }
        device.measured = Some(peaks);
    }
    Ok(stop.signal())
}

fn write_backend(out: &mut dyn Write, backend: &BackendInfo) -> io::Result<()> {
    if let Some(problem) = &backend.problem {
        write_wrapped(out, &backend.backend.to_string(), &format!("no device: {problem}"))?;
    }
    for device in &backend.devices {
        write_wrapped(out, &device.id, &description(device))?;
        if let Some(peaks) = &device.measured {
            write_wrapped(out, "  measured", &rates(peaks))?;
        }
        let mut own =
            device.libraries.iter().filter(|library| !backend.libraries.contains(library));
        own.try_for_each(|library| write_library(out, library))?;
    }
    if let Some(caveat) = &backend.caveat {
        write_wrapped(out, "  note", caveat)?;
    }
    // The driver's absence is the reason that there is no device, and has been said.
    let is_news =
        |library: &&LibraryInfo| library.problem.is_none() || library.problem != backend.problem;
    backend.libraries.iter().filter(is_news).try_for_each(|library| write_library(out, library))
}

fn description(device: &DeviceInfo) -> String {
    let parts = [
        device.name.clone(),
        device.architecture.clone(),
        text::counted(device.processors, "processor"),
        format!("{:.1} GiB", device.memory_bytes as f64 / f64::from(1 << 30)),
        format!("{:.1} MiB of cache", device.cache_bytes as f64 / f64::from(1 << 20)),
        device.peak_bandwidth.map(|peak| format!("{:.0} GB/s", peak / 1e9)).unwrap_or_default(),
    ];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ")
}

fn rates(peaks: &Peaks) -> String {
    let in_units = |rate: f64, unit: f64| number::significant(rate / unit, 3);
    let copy = peaks.bandwidth.map(|rate| format!("copy {} GB/s; ", in_units(rate, 1e9)));
    let products =
        peaks.flops.iter().map(|(name, &rate)| format!("{name} {}", in_units(rate, 1e12)));
    format!("{}TFLOP/s: {}", copy.unwrap_or_default(), Vec::from_iter(products).join(", "))
}

fn write_library(out: &mut dyn Write, library: &LibraryInfo) -> io::Result<()> {
    let label = format!("  {}", library.name);
    if let Some(problem) = &library.problem {
        return write_wrapped(out, &label, &format!("missing: {problem}"));
    }
    // A path is never broken, so that it can be copied.
    let [version, path] =
        [&library.version, &library.path].map(|part| part.as_deref().unwrap_or(""));
    let line = format!("{label:LABEL_WIDTH$}  {version:11} {path}");
    writeln!(out, "{}", text::line(line.trim_end()))
}

fn write_wrapped(out: &mut dyn Write, label: &str, message: &str) -> io::Result<()> {
    let lines = text::wrap(&text::line(message), WIDTH - LABEL_WIDTH - 2);
    for (index, line) in lines.iter().enumerate() {
        writeln!(out, "{:LABEL_WIDTH$}  {line}", if index == 0 { label } else { "" })?;
    }
    Ok(())
}
