//! What `OPSEQ_LIBRARY_PATH` names in vain. In silence, a gate would compare a library with itself.

use std::path::Path;
use std::sync::{LazyLock, Mutex};

use indexmap::IndexSet;

use super::Environment;

static WARNINGS: LazyLock<Mutex<IndexSet<String>>> = LazyLock::new(|| {
    let folders = Environment::folders("OPSEQ_LIBRARY_PATH");
    Mutex::new(folders.iter().filter_map(|folder| about_folder(folder)).collect())
});

/// The folders that hold no library, and the copies that this process has passed over so far.
pub fn overlooked() -> Vec<String> {
    WARNINGS.lock().expect("nothing panics under the lock").iter().cloned().collect()
}

pub(super) fn note_refusal(title: &str, refusal: &str) {
    let warning = format!("OPSEQ_LIBRARY_PATH was passed over: {title} {refusal}");
    WARNINGS.lock().expect("nothing panics under the lock").insert(warning);
}

fn about_folder(folder: &Path) -> Option<String> {
    let inner = ["lib", "lib64"].into_iter().find(|name| holds_library(&folder.join(name)));
    let fault = match inner {
        _ if holds_library(folder) => return None,
        Some(name) => format!("holds no library; add /{name}"),
        None if folder.is_dir() => "holds no library".into(),
        None if folder.exists() => "is a file; name its folder".into(),
        None => "does not exist".into(),
    };
    Some(format!("OPSEQ_LIBRARY_PATH names {}, which {fault}", folder.display()))
}

fn holds_library(folder: &Path) -> bool {
    let mut names = folder.read_dir().into_iter().flatten().flatten().map(|file| file.file_name());
    names.any(|name| name.to_string_lossy().split('.').skip(1).any(|part| part == "so"))
}
