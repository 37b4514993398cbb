//! Where the CUDA toolkit's libraries lie, and which of their versions the driver can run.

use std::path::PathBuf;

use super::driver::Driver;
use crate::backends::Result;
use crate::backends::discovery::{Environment, Search, SharedLibrary};

/// The major versions of CUDA whose interfaces are known, the preferred one first.
const MAJORS: [u32; 2] = [13, 12];

/// One library of the toolkit.
pub struct Component {
    pub title: &'static str,
    /// The file name without `lib` and `.so`.
    pub stem: &'static str,
    /// The wheel's name without `nvidia-`, as its folder spells it.
    pub wheel: &'static str,
}

impl Component {
    /// The first copy that the driver can run and that `accept` takes.
    pub fn load<T>(&self, accept: impl Fn(SharedLibrary) -> Result<T, String>) -> Result<T> {
        let driver = Driver::get().ok().map(|driver| driver.version);
        let file = |major: u32| format!("lib{}.so.{major}", self.stem);
        let is_too_new = |major: u32| driver.is_some_and(|(newest, _)| major > newest);
        let suffix = if is_too_new(13) { "-cu12" } else { "" };
        let search = Search {
            title: self.title,
            files: &MAJORS.map(file),
            installations: &installations(),
            wheel_folders: &["nvidia/cu13/lib".into(), format!("nvidia/{}/lib", self.wheel)],
            remedy: &format!(
                "run `pip install nvidia-{}{suffix}`, install the CUDA toolkit, or name its folder \
                 in OPSEQ_LIBRARY_PATH",
                self.wheel.replace('_', "-")
            ),
        };
        search.load(|library| {
            let major = MAJORS.into_iter().find(|&major| library.path().ends_with(file(major)));
            match (major, driver) {
                (Some(major), Some((newest, minor))) if is_too_new(major) => Err(format!(
                    "is for CUDA {major}, but the driver goes up to CUDA {newest}.{minor}"
                )),
                _ => accept(library),
            }
        })
    }
}

/// The folders that may hold a toolkit, each with its own `lib` and `include`.
pub fn installations() -> Vec<PathBuf> {
    let named = ["CUDA_HOME", "CUDA_PATH"].into_iter().flat_map(Environment::folders);
    let roots = named.chain(["/usr/local/cuda".into(), "/opt/cuda".into()]);
    roots.flat_map(|root| [root.clone(), root.join("extras/CUPTI")]).collect()
}
