//! The arguments that every command which plans cases shares.

use std::path::PathBuf;

use super::Refusal;
use super::import::Reading;
use crate::plan::{Overrides, Plan};

#[derive(clap::Args)]
pub struct Inputs {
    /// Specs, files that `import` reads, or suites as @NAME; `-` is standard input
    #[arg(value_name = "INPUT", required = true)]
    pub paths: Vec<PathBuf>,

    /// Replaces or adds an axis or a variable
    #[arg(long, value_name = "NAME=V1,V2")]
    pub set: Vec<String>,

    /// Supplies a tensor's contents, from FILE.npy or FILE.safetensors:TENSOR
    #[arg(long, value_name = "NAME=FILE")]
    pub input: Vec<String>,

    #[command(flatten)]
    reading: Reading,
}

impl Inputs {
    pub fn plan(&self) -> Result<Plan, Refusal> {
        let overrides = Overrides { set: self.set.clone(), input: self.input.clone() };
        let read = |path: &PathBuf| {
            self.reading.read(path, &overrides, None).map(|(_, imported)| imported.spec)
        };
        let texts = self.paths.iter().map(read).collect::<Result<_, _>>()?;
        Ok(Plan::new(texts, &overrides)?)
    }
}
