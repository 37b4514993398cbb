//! Modules import only in the directions that docs/architecture.md gives.

use std::path::{Path, PathBuf};

use crate::support::project_file;

const FOUNDATIONS: &str = "tensor kernel primitive";

/// What each module may import beyond the foundations. `cli` may import anything.
const DIRECTIONS: [(&str, &str); 14] = [
    ("process", ""),
    ("record", ""),
    ("ops", ""),
    ("backends", "record process"),
    ("spec", "ops record"),
    ("plan", "spec ops record"),
    ("import", "spec plan ops"),
    ("verify", "ops backends record"),
    ("measure", "backends record"),
    ("protocol", "plan record"),
    ("worker", "ops backends plan verify measure protocol record process"),
    ("supervisor", "plan protocol record measure process"),
    ("report", "record"),
    ("api", "import plan backends protocol worker supervisor record report process"),
];

fn sources(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => path
            .extension()
            .filter(|extension| *extension == "rs")
            .map(|_| path.into())
            .into_iter()
            .collect(),
    }
}

/// The first word of each path that follows `crate::`, also inside braces.
fn imported_modules(text: &str) -> Vec<String> {
    let word = |path: &str| {
        path.trim_start()
            .chars()
            .take_while(|c| c.is_alphanumeric() || *c == '_')
            .collect::<String>()
    };
    let heads = |path: &str| match path.strip_prefix('{') {
        Some(list) => list.split(';').next().unwrap().split(',').map(word).collect(),
        None => vec![word(path)],
    };
    // Comments link to public items by their paths.
    let code: Vec<_> = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let text = code.join("\n");
    text.split("crate::").skip(1).flat_map(heads).filter(|name| !name.is_empty()).collect()
}

#[test]
fn imports_point_one_way() {
    let root = PathBuf::from(project_file("src"));
    let mut seen = 0;
    for file in sources(&root) {
        let module = file
            .strip_prefix(&root)
            .unwrap()
            .iter()
            .next()
            .unwrap()
            .to_str()
            .unwrap()
            .trim_end_matches(".rs");
        let allowed = match module {
            "cli" | "lib" | "main" => continue,
            _ if file.ends_with("tests.rs") => continue,
            "tensor" => String::new(),
            "kernel" | "primitive" => "tensor".into(),
            _ => {
                let listed = DIRECTIONS.iter().find(|(name, _)| *name == module);
                format!(
                    "{FOUNDATIONS} {}",
                    listed.unwrap_or_else(|| panic!("{module} is not listed")).1
                )
            }
        };
        for imported in imported_modules(&std::fs::read_to_string(&file).unwrap()) {
            seen += 1;
            let is_allowed = imported == module || allowed.split(' ').any(|name| name == imported);
            assert!(is_allowed, "{} imports {imported}", file.display());
        }
    }
    assert!(seen > 100, "the scan found only {seen} imports");
}
