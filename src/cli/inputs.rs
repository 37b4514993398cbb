//! The arguments that every command which plans cases shares.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::Refusal;
use crate::plan::{Overrides, Plan};
use crate::spec::{self, SpecText};

const MAX_SPEC_BYTES: u64 = 16 << 20;

#[derive(clap::Args)]
pub struct Inputs {
    /// Specs, or files that `import` reads
    #[arg(value_name = "INPUT", required = true)]
    pub paths: Vec<PathBuf>,

    /// Replaces or adds an axis or a variable
    #[arg(long, value_name = "NAME=V1,V2")]
    pub set: Vec<String>,

    /// Supplies a tensor's contents, from FILE.npy or FILE.safetensors:TENSOR
    #[arg(long, value_name = "NAME=FILE")]
    pub input: Vec<String>,
}

impl Inputs {
    pub fn plan(&self) -> Result<Plan, Refusal> {
        let texts = self.paths.iter().map(|path| read(path)).collect::<Result<_, _>>()?;
        let overrides = Overrides { set: self.set.clone(), input: self.input.clone() };
        Ok(Plan::new(texts, &overrides)?)
    }
}

fn read(path: &Path) -> Result<SpecText, Refusal> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_SPEC_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    if bytes.len() as u64 > MAX_SPEC_BYTES {
        let path = path.display();
        return Err(format!("{path} is past the limit of 16 MiB for a spec; split it").into());
    }
    Ok(spec::decode(path, &bytes)?)
}
