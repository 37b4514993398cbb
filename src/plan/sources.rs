//! The files that a run was made from, for the results to name.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use xxhash_rust::xxh3::xxh3_64;

use super::document::Document;
use super::{Plan, Snapshot};
use crate::kernel::headers::{self, normal};
use crate::record::SourceFile;

const LARGEST_HEADER: usize = 1 << 20;
/// These keys choose, name or sample the cases. They leave what each case computes as it is.
const NOT_DEFINING: [&str; 7] =
    ["name", "description", "sweep", "where", "measure", "report", "warnings"];

impl Snapshot {
    /// Every file that the run reads.
    pub fn files(&self, plan: &Plan) -> Vec<PathBuf> {
        let mut paths: Vec<_> = self.data.keys().cloned().collect();
        paths.extend(plan.documents().flat_map(|document| document.kernel_files().into_keys()));
        for files in self.kernels.values() {
            paths.extend(files.headers.iter().flatten().map(|(path, _)| path.clone()));
            paths.extend(files.named.iter().map(|(path, _)| path.clone()));
        }
        paths
    }

    /// The specs, their kernels' files and those kernels' own headers. Paths are relative to the
    /// nearest folder that holds them all, so they still lead from one file to another.
    pub fn sources(&self, plan: &Plan) -> Vec<SourceFile> {
        let mut files: IndexMap<PathBuf, (String, bool)> = IndexMap::new();
        for document in plan.documents() {
            let spec = &document.tree.source;
            // An imported file is kept as the spec that it became.
            let path = match spec.path.is_file() {
                true => normal(&spec.path),
                false => normal(&spec.path.with_extension("yaml")),
            };
            files.entry(path).or_insert_with(|| (spec.text.clone(), true));
            for (path, text) in self.code_of(document) {
                files.entry(path).or_insert((text, false));
            }
        }
        // A path from the root would tell all that an absolute one does.
        let mut by_top: IndexMap<_, Vec<_>> = IndexMap::new();
        files.keys().for_each(|path| by_top.entry(path.iter().nth(1)).or_default().push(path));
        let tops: IndexMap<_, _> =
            by_top.into_iter().map(|(top, paths)| (top, common_folder(&paths))).collect();
        let relative = |path: &Path| {
            let (number, _, root) =
                tops.get_full(&path.iter().nth(1)).expect("every path has a top");
            let lead = if tops.len() == 1 { String::new() } else { format!("{}/", number + 1) };
            lead + &path.strip_prefix(root).unwrap_or(path).to_string_lossy()
        };
        let source = |(path, (text, is_spec)): (&PathBuf, &(String, bool))| SourceFile {
            path: relative(path),
            is_spec: *is_spec,
            text: text.clone(),
        };
        files.iter().map(source).collect()
    }

    /// For each spec, what [`SpecRecord::contents`](crate::record::SpecRecord::contents) holds.
    pub fn contents<'a>(
        &'a self,
        plan: &'a Plan,
    ) -> impl Iterator<Item = IndexMap<String, String>> + 'a {
        plan.documents().map(|document| {
            let Document { tree, root, .. } = document;
            let defining =
                tree.entries(*root).iter().filter(|(key, _)| !NOT_DEFINING.contains(&&**key));
            let mut parts: Vec<_> = defining
                .map(|(key, node)| format!("{key}: {}", tree.canonical_text(*node)))
                .collect();
            parts.sort();
            let mut hashes = vec![("spec".into(), xxh3_64(parts.concat().as_bytes()))];
            let code = self.code_of(document).into_iter();
            hashes.extend(code.map(|(path, text)| (path, xxh3_64(text.as_bytes()))));
            let kernels = document.codes().into_iter().filter_map(|code| self.kernels.get(&code));
            hashes.extend(kernels.flat_map(|files| files.named.clone()));
            let data = document.tensor_files().into_iter();
            hashes.extend(data.filter_map(|path| self.data.get(&path).map(|&hash| (path, hash))));
            let folder = normal(&tree.source.path).with_file_name("");
            let entry = |(path, hash): (PathBuf, u64)| {
                let name =
                    path.strip_prefix(&folder).ok().map(Path::as_os_str).or(path.file_name());
                (name.unwrap_or_default().to_string_lossy().into(), format!("{hash:016x}"))
            };
            hashes.into_iter().map(entry).collect()
        })
    }

    /// Its kernels' files, and the headers that they would take along if they were moved.
    fn code_of(&self, document: &Document) -> IndexMap<PathBuf, String> {
        let own = document.kernel_files().into_iter();
        let mut files: IndexMap<_, _> =
            own.map(|(path, text)| (normal(&path), text.to_string())).collect();
        for code in document.codes() {
            let nearby = headers::nearby(&code);
            let all = self.kernels.get(&code).and_then(|files| files.headers.as_ref());
            for (path, now) in nearby {
                let contents = all.and_then(|all| all.get(&path)).unwrap_or(&now);
                if contents.len() <= LARGEST_HEADER {
                    files.entry(path).or_insert_with(|| String::from_utf8_lossy(contents).into());
                }
            }
        }
        files.sort_keys();
        files
    }
}

fn common_folder(paths: &[&PathBuf]) -> PathBuf {
    let holds_all = |folder: &&Path| paths.iter().all(|path| path.starts_with(folder));
    paths[0].ancestors().skip(1).find(holds_all).map(PathBuf::from).unwrap_or_default()
}
