//! `opseq init`: writes a starter spec, and the schema with which editors check it.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use super::{Outcome, output};
use crate::api::rerun;
use crate::spec;

const SCHEMA: &str = "opseq.schema.json";

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  opseq init
  opseq init attention.yaml")]
pub struct Arguments {
    /// The spec to write; it must not exist
    #[arg(default_value = "bench.yaml")]
    file: PathBuf,
}

pub fn run(Arguments { mut file }: Arguments) -> Outcome {
    if file.is_dir() {
        file.push("bench.yaml");
    } else if file.extension().is_none() {
        file.set_extension("yaml");
    }
    let name = file.display();
    let starter =
        format!("# yaml-language-server: $schema=./{SCHEMA}\n{}", include_str!("starter.yaml"));
    File::create_new(&file).and_then(|mut spec| spec.write_all(starter.as_bytes())).map_err(
        |error| match error.kind() {
            ErrorKind::AlreadyExists => {
                format!("{name} exists; name another file, as in `opseq init other.yaml`")
            }
            _ => format!("cannot write {name}: {error}"),
        },
    )?;
    let schema = file.with_file_name(SCHEMA);
    std::fs::write(&schema, format!("{:#}\n", spec::schema().as_value()))
        .map_err(|error| format!("cannot write {}: {error}", schema.display()))?;
    let next = rerun::command(&["opseq".into(), "run".into(), name.to_string()]);
    output::print(|out| {
        writeln!(out, "Wrote {name}, and {SCHEMA} for your editor. Next:\n  {next}")
    })?;
    Ok(ExitCode::SUCCESS)
}
