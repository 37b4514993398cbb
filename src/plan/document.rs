//! One spec, with the files that it names.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use indexmap::IndexSet;

use super::overrides::Supplied;
use crate::files::text::{self, Text};
use crate::kernel::Code;
use crate::spec::{Arrays, Axis, Fault, KernelSpec, NodeId, Spec, StepSpec, Tree};
use crate::tensor::{FileHeader, TensorFile};

pub struct Document {
    pub tree: Arc<Tree>,
    pub root: NodeId,
    pub spec: Spec,
    pub steps: Vec<StepSpec>,
    /// Unique in the run.
    pub name: String,
    pub supplied: Supplied,
    /// For each kernel, whether a case that has been built uses it.
    pub is_used: Vec<AtomicBool>,
    /// What `--set` puts in place of `tune` axes.
    pub tuning_settings: OnceLock<Vec<Axis>>,
    findings: Mutex<Findings>,
    headers: Cache<TensorFile, FileHeader>,
    sources: Cache<PathBuf, Arc<str>>,
}

/// What comes to light as a spec's cases are built.
#[derive(Default)]
pub struct Findings {
    /// Those of the kernels that its cases use, each `without_variants`.
    pub codes: IndexSet<Code>,
    /// The packages whose arrays the Python steps of its cases take.
    pub arrays: BTreeSet<Arrays>,
    /// Of the kernels' files that hold bytes which are no text.
    pub text_warnings: Vec<String>,
}

/// Each file is read once, so that every case sees the same contents.
struct Cache<K, V>(Mutex<HashMap<K, Result<V, String>>>);

impl<K: Eq + Hash, V: Clone> Cache<K, V> {
    fn get(&self, key: K, read: impl FnOnce(&K) -> Result<V, String>) -> Result<V, String> {
        let mut entries = self.0.lock().expect("reading a file does not panic");
        entries.entry(key).or_insert_with_key(read).clone()
    }
}

impl Document {
    pub fn read(tree: Arc<Tree>, root: NodeId, supplied: Supplied) -> Result<Self, Fault> {
        let (spec, steps) = Spec::read(&tree, root)?;
        let stem = || tree.source.path.file_stem().unwrap_or_default().to_string_lossy().into();
        let name = spec.name.clone().unwrap_or_else(stem);
        let is_used = spec.kernels.keys().map(|_| AtomicBool::default()).collect();
        Ok(Self {
            tree,
            root,
            spec,
            steps,
            name,
            supplied,
            is_used,
            tuning_settings: OnceLock::new(),
            findings: Mutex::default(),
            headers: Cache(Mutex::default()),
            sources: Cache(Mutex::default()),
        })
    }

    /// The names of the `tune` axes of the kernels that are used.
    pub fn tuning_axes(&self) -> impl Iterator<Item = &String> {
        let kernels = self.spec.kernels.values().zip(&self.is_used);
        let used = kernels.filter(|(_, is_used)| is_used.load(Ordering::Relaxed));
        used.flat_map(|(kernel, _)| kernel.tune.keys())
    }

    pub fn tuning_settings(&self) -> &[Axis] {
        self.tuning_settings.get().map_or(&[], Vec::as_slice)
    }

    /// A kernel's name, its keys, and the place of those.
    pub fn kernel(&self, index: usize) -> (&String, &KernelSpec, NodeId) {
        let (name, spec) = self.spec.kernels.get_index(index).expect("the index is a kernel's");
        (name, spec, self.tree.place_of(self.tree.place_of(self.root, "kernels"), name))
    }

    pub fn findings(&self) -> MutexGuard<'_, Findings> {
        self.findings.lock().expect("adding a finding does not panic")
    }

    pub fn codes(&self) -> IndexSet<Code> {
        self.findings().codes.clone()
    }

    pub fn header(&self, file: &TensorFile) -> Result<FileHeader, String> {
        self.headers.get(file.clone(), TensorFile::header)
    }

    /// The kernels' files that have been read, in the order of their paths.
    pub fn kernel_files(&self) -> BTreeMap<PathBuf, Arc<str>> {
        let entries = self.sources.0.lock().expect("reading a file does not panic");
        entries.iter().filter_map(|(path, text)| Some((path.clone(), text.clone().ok()?))).collect()
    }

    /// The tensors' files that have been looked at.
    pub fn tensor_files(&self) -> BTreeSet<PathBuf> {
        let entries = self.headers.0.lock().expect("reading a file does not panic");
        entries.keys().map(|file| file.path.clone()).collect()
    }

    pub fn source(&self, path: &Path) -> Result<Arc<str>, String> {
        self.sources.get(path.into(), |path| {
            let failed = |reason: &dyn std::fmt::Display| {
                format!("cannot read {}: {reason}; paths are relative to the spec", path.display())
            };
            let metadata = path.metadata().map_err(|error| failed(&error))?;
            if !metadata.is_file() || metadata.len() > 16 << 20 {
                return Err(failed(&"it is not a file of at most 16 MiB"));
            }
            let bytes = std::fs::read(path).map_err(|error| failed(&error))?;
            let Text { text, warning } = text::decode(path, &bytes)?;
            self.findings().text_warnings.extend(warning);
            Ok(text.into())
        })
    }
}
