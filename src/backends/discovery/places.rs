//! The folders that the environment points to. Python is never started to ask it.

use std::env;
use std::path::{Path, PathBuf};

pub struct Environment {
    /// `OPSEQ_LIBRARY_PATH`
    pub library_path: Vec<PathBuf>,
    /// The roots of conda and Python environments, the active ones first.
    pub prefixes: Vec<PathBuf>,
    /// `PYTHONPATH`
    pub python_path: Vec<PathBuf>,
}

impl Environment {
    pub fn of_process() -> Self {
        let mut prefixes = [Self::folders("VIRTUAL_ENV"), Self::folders("CONDA_PREFIX")].concat();
        let mut pythons = Self::folders("PATH").into_iter().map(|bin| bin.join("python3"));
        if let Some(python) = pythons.find(|file| file.is_file()) {
            // A virtual environment's python3 is a link to its base, and both may hold packages.
            let resolved = python.canonicalize().ok();
            let files = [Some(python), resolved].into_iter().flatten();
            prefixes.extend(files.filter_map(|file| Some(file.parent()?.parent()?.to_owned())));
        }
        prefixes.extend(Self::folders("HOME").iter().map(|home| home.join(".local")));
        Self {
            library_path: Self::folders("OPSEQ_LIBRARY_PATH"),
            prefixes,
            python_path: Self::folders("PYTHONPATH"),
        }
    }

    /// The folders that a variable lists, as absolute paths.
    pub fn folders(variable: &str) -> Vec<PathBuf> {
        let list = env::var_os(variable).unwrap_or_default();
        env::split_paths(&list).filter_map(|folder| std::path::absolute(folder).ok()).collect()
    }

    /// The folders that wheels are installed in.
    pub fn site_packages(&self) -> Vec<PathBuf> {
        let libs = self.prefixes.iter().flat_map(|at| ["lib", "local/lib"].map(|lib| at.join(lib)));
        let sites = libs
            .flat_map(|lib| python_folders(&lib))
            .flat_map(|python| ["site-packages", "dist-packages"].map(|site| python.join(site)));
        self.python_path.iter().cloned().chain(sites).filter(|site| site.is_dir()).collect()
    }
}

fn python_folders(lib: &Path) -> Vec<PathBuf> {
    let entries = lib.read_dir().into_iter().flatten().flatten();
    let pythons =
        entries.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"python3"));
    let mut folders: Vec<_> = pythons.map(|entry| entry.path()).collect();
    folders.sort();
    folders
}
