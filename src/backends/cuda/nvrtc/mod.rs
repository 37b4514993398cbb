//! Compiles portable and user kernels to cubins with NVRTC. It needs no GPU.

mod api;
mod includes;
mod log;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use super::toolkit::{NVRTC, architecture_of};
use crate::backends::cache::{Cache, Compiled, Toolchain};
use crate::backends::discovery::{SharedLibrary, library_info};
use crate::backends::gpu::rtc::Job;
use crate::backends::gpu::{Binary, probe, translation_unit};
use crate::backends::{Error, Result};
use crate::kernel::{Code, Family};
use crate::record::LibraryInfo;
use api::Nvrtc;

/// What nvcc gives a source file without being asked.
const PREAMBLE: &str = "#include <math.h>";

pub struct Compiler {
    nvrtc: Nvrtc,
    /// `sm_90a`, say.
    pub architecture: String,
    capability: u32,
    include_folders: Vec<PathBuf>,
    /// Tells this build of NVRTC, with its headers, from any other.
    identity: String,
    cache: Cache,
}

/// The first NVRTC that compiles for this compute capability.
fn load(capability: Option<u32>) -> Result<Nvrtc> {
    NVRTC.load(capability, |library| knowing(library, capability))
}

/// Loads the copy that a library for this major version of CUDA will ask the loader for by name.
pub fn preload(major: u32, capability: u32) -> Result<()> {
    let capability = Some(capability);
    NVRTC.load_among(&[major], capability, |library| knowing(library, capability)).map(drop)
}

fn knowing(library: SharedLibrary, capability: Option<u32>) -> Result<Nvrtc, String> {
    let nvrtc = Nvrtc::new(library)?;
    let Some(wanted) = capability.filter(|wanted| !nvrtc.capabilities.contains(wanted)) else {
        return Ok(nvrtc);
    };
    let known: Vec<_> = nvrtc.capabilities.iter().map(u32::to_string).collect();
    let version = version(&nvrtc);
    Err(format!(
        "is version {version} and does not know sm_{wanted} (it knows {})",
        known.join(" ")
    ))
}

fn version(nvrtc: &Nvrtc) -> String {
    format!("{}.{}", nvrtc.version.0, nvrtc.version.1)
}

pub fn info(capability: Option<u32>) -> LibraryInfo {
    let loaded = load(capability);
    let found = loaded.as_ref().map_err(Error::clone);
    library_info("nvrtc", found.map(|nvrtc| (nvrtc.path(), version(nvrtc))))
}

impl Compiler {
    pub fn for_card(capability: u32) -> Result<Self> {
        Self::new(capability, architecture_of(capability))
    }

    /// `architecture` is written as for nvcc. Without a suffix it means what a card of it would get.
    pub fn for_target(architecture: &str) -> Result<Self> {
        let name = architecture.strip_prefix("sm_").unwrap_or_default();
        let digits = name.strip_suffix(['a', 'f']).unwrap_or(name);
        match (digits.parse(), &name[digits.len()..]) {
            (Ok(capability), "") => Self::for_card(capability),
            (Ok(capability @ 90..), suffix @ "a") | (Ok(capability @ 100..), suffix @ "f") => {
                Self::new(capability, format!("sm_{capability}{suffix}"))
            }
            _ => Err(Error::Unavailable(format!(
                "unknown CUDA architecture `{architecture}`; write it like sm_80 or sm_90a"
            ))),
        }
    }

    fn new(capability: u32, architecture: String) -> Result<Self> {
        let nvrtc = load(Some(capability))?;
        let include_folders = includes::folders(nvrtc.path());
        // Its version leaves out the patch level, which the file's size and age stand in for.
        let stamp = nvrtc.path().metadata().map(|file| (file.len(), file.modified().ok())).ok();
        let identity =
            (nvrtc.version, nvrtc.path(), stamp, &include_folders, includes::stand_ins());
        Ok(Self {
            identity: format!("nvrtc {identity:?}"),
            architecture,
            capability,
            include_folders,
            nvrtc,
            cache: Cache::of_user(),
        })
    }

    pub fn family(&self) -> Family {
        Family::of_capability(self.capability)
    }

    /// The compiler and its target, for a heading.
    pub fn description(&self) -> String {
        format!("{}, NVRTC {}", self.architecture, version(&self.nvrtc))
    }

    pub fn compile(&self, code: &Code) -> Result<Compiled<Binary>> {
        let text = translation_unit::assemble(code, translation_unit::opening(code, PREAMBLE)?);
        let options = self.options(code);
        let compiler = &format!("{} {options:?}", self.identity);
        let toolchain = Toolchain { compiler, architecture: &self.architecture, prelude: &text };
        self.cache.get_or_compile(code, toolchain, || self.run(code, &text, &options))
    }

    fn run(&self, code: &Code, text: &str, options: &[String]) -> Result<Compiled<Binary>> {
        let job = Job {
            text,
            file: &code.source.file.to_string_lossy(),
            headers: &includes::stand_ins(),
            options,
            expressions: [&code.entry, &probe::expression(&code.entry)],
        };
        let product = self.nvrtc.compile(&job).map_err(|log| {
            match log::missing_instruction(&log, &self.architecture) {
                Some(reason) => Error::Unsupported(reason),
                None => Error::Compile(log::explain(&log, code)),
            }
        })?;
        if product.image.is_empty() {
            let cause = format!("the options of {} make NVRTC give no machine code", code.entry);
            return Err(Error::Compile(format!(
                "{cause}; remove -dlto or a compute_ architecture"
            )));
        }
        let [symbol, signature] = product.lowered;
        let resources = log::resources(&product.log, &symbol);
        let note = Binary { symbol, parameters: probe::read(&signature), resources };
        Ok(Compiled { binary: product.image, note })
    }

    fn options(&self, code: &Code) -> Vec<String> {
        let mut options = vec!["--ptxas-options=-v".to_owned()];
        let user_gives = |flags: &[&str]| {
            code.options.iter().any(|option| flags.iter().any(|flag| option.starts_with(flag)))
        };
        if !user_gives(&["-arch", "--gpu-architecture"]) {
            options.push(format!("--gpu-architecture={}", self.architecture));
        }
        if !user_gives(&["-default-device", "--device-as-default-execution-space"]) {
            options.push("-default-device".into());
        }
        // NVRTC's own cache would start the driver, and a hit in it reports no registers.
        if self.nvrtc.version >= (12, 9) {
            options.push("--no-cache".into());
        }
        let beside = code.source.folder();
        options.extend(includes::resolved_options(&code.options, beside));
        if code.source.language.is_some() {
            let folders = [beside].into_iter().chain(self.include_folders.iter().map(|at| &**at));
            options.extend(folders.map(includes::option));
        }
        options
    }
}
