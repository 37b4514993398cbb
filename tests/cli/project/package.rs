//! The package holds what the build needs. `.ci/package` builds and runs it, which takes minutes.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{Output, left_out, project_file};

/// The files that the compiler read for the library, from the list that it left beside this test.
fn compiled_files(root: &Path) -> Option<BTreeSet<PathBuf>> {
    let folder = std::env::current_exe().unwrap().with_file_name("");
    let lists = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|path| {
        let name = path.file_name().unwrap().to_string_lossy();
        name.starts_with("opseq-") && name.ends_with(".d")
    });
    let dated = lists.filter_map(|path| {
        Some((path.metadata().ok()?.modified().ok()?, std::fs::read_to_string(path).ok()?))
    });
    let (_, list) = dated.filter(|(_, list)| list.contains(".rlib:")).max()?;
    let files = list.lines().filter_map(|line| line.strip_suffix(':'));
    Some(files.filter_map(|file| root.join(file).canonicalize().ok()).collect())
}

#[test]
fn the_package_holds_every_file_that_the_build_reads_and_no_test_data() {
    let root = PathBuf::from(project_file(".")).canonicalize().unwrap();
    let (Some(cargo), Some(compiled)) = (std::env::var_os("CARGO"), compiled_files(&root)) else {
        return left_out("Cargo did not start this test");
    };
    let mut list = Command::new(cargo);
    let listed =
        Output::of(list.args(["package", "--list", "--allow-dirty", "--offline"])).exits(0);
    let packaged: BTreeSet<_> = listed.stdout.lines().map(|file| root.join(file)).collect();
    assert!(compiled.contains(&root.join("specs/kernels/sgemm/common.cuh")), "{compiled:?}");
    let needed = compiled.iter().filter(|file| file.starts_with(&root));
    let absent: Vec<_> = needed.filter(|file| !packaged.contains(*file)).collect();
    assert!(absent.is_empty(), "add these to `include` in Cargo.toml: {absent:?}");
    for file in ["Cargo.lock", "LICENSE-MIT", "LICENSE-APACHE", "README.md"] {
        assert!(packaged.contains(&root.join(file)), "{file}");
    }
    assert!(!packaged.iter().any(|file| file.starts_with(root.join("tests"))));
}
