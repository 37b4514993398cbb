//! Every file of a plan as it was when a run began, so that the whole run has one version of each.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use xxhash_rust::xxh3::xxh3_64;

use super::kernel_files::KernelFiles;
use super::{Case, Contents, Implementation, Plan, Step, UserKernel};
use crate::files::Watch;
use crate::kernel::{Code, headers};

pub struct Snapshot {
    /// By each code `without_variants`.
    pub(super) kernels: Arc<HashMap<Code, KernelFiles>>,
    /// The hash of each file of tensor data.
    pub(super) data: HashMap<PathBuf, u64>,
    watch: Mutex<Watch>,
}

/// Of a user's kernel, or all the candidates of a tuned one. It leaves out where the files lie.
#[derive(Clone, Copy)]
pub struct KernelHash {
    pub digest: u64,
    /// False if a macro names a header, so that an edit to it would leave the digest as it is.
    pub covers_headers: bool,
}

impl Snapshot {
    /// `cache` takes copies of the kernels' headers.
    pub fn take(plan: &Plan, cache: Option<&Path>) -> Result<Self, String> {
        let mut watch = Watch::default();
        let mut kernels = HashMap::new();
        let mut data = HashMap::new();
        for document in plan.documents() {
            for code in document.codes() {
                let files = KernelFiles::read(&code, cache, &mut watch);
                kernels.insert(code, files);
            }
            for path in document.tensor_files() {
                let unreadable = |error| format!("cannot read {}: {error}", path.display());
                data.insert(path.clone(), watch.read(&path).map_err(unreadable)?);
            }
        }
        Ok(Self { kernels: kernels.into(), data, watch: watch.into() })
    }

    /// The files that are used where they lie.
    pub fn watch(&self) -> MutexGuard<'_, Watch> {
        self.watch.lock().expect("watching does not panic")
    }

    pub fn kernel_hash(&self, step: &Step) -> Option<KernelHash> {
        let (settings, codes) = match &step.implementation {
            Implementation::Kernel(user) => {
                (user.digest().to_string(), vec![user.kernel.code.without_variants()])
            }
            Implementation::Tuned(space) => {
                (format!("{} {:?}", space.digest, space.search), space.codes.clone())
            }
            _ => return None,
        };
        let files: Vec<_> = codes.iter().filter_map(|code| self.kernels.get(code)).collect();
        let digests: Vec<_> = files.iter().map(|files| files.digest).collect();
        Some(KernelHash {
            digest: xxh3_64(format!("{settings} {digests:?}").as_bytes()),
            covers_headers: files.iter().all(|files| files.headers.is_some()),
        })
    }

    /// Of the data that the spec states, whatever its tensors are called, and of its Python references.
    pub fn data_hash(&self, case: &Case) -> u64 {
        let stated = case.buffers.iter().filter_map(|buffer| match buffer.contents.as_ref()? {
            Contents::Fill { fill, is_stated, .. } => is_stated.then(|| format!("{fill:?}")),
            Contents::Values(values) => Some(format!("{values:?}")),
            Contents::File { path, tensor } => {
                Some(format!("{:?}", (path.file_name(), tensor, self.data.get(path))))
            }
        });
        let functions = case.steps().filter_map(|step| step.work.reference_function());
        let files = functions.filter_map(|each| self.kernels.get(&each.code.without_variants()));
        let stated = stated.chain(files.map(|files| files.digest.to_string()));
        xxh3_64(format!("{:?}", stated.collect::<BTreeSet<_>>()).as_bytes())
    }

    /// Has the case's kernels compiled from the copies of their headers.
    pub fn redirect(&self, case: &mut Case) {
        if self.kernels.values().all(|files| files.copy.is_none()) {
            return;
        }
        let kernels = self.kernels.clone();
        let redirect = move |user: &mut UserKernel| {
            if let Some(files) = kernels.get(&user.kernel.code.without_variants()) {
                user.codes_mut().for_each(|code| files.redirect(code));
            }
        };
        for step in case.steps_mut() {
            match &mut step.implementation {
                Implementation::Kernel(user) => redirect(user),
                Implementation::Tuned(space) => *space = space.with_each(redirect.clone()).into(),
                _ => {}
            }
        }
    }

    /// Has a compiler's message name the user's own files in place of their copies.
    pub fn restore_paths(&self, message: &mut String) {
        for (code, files) in self.kernels.iter() {
            let Some(copy) = files.copy.as_ref().map(|copy| copy.display().to_string()) else {
                continue;
            };
            let copied = format!("{copy}{}/", headers::normal(code.source.folder()).display());
            let written = code.source.file.with_file_name("").display().to_string();
            *message = message.replace(&copied, &written).replace(&copy, "");
        }
    }
}
