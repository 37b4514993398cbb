//! Finds the user's headers that some code includes, without running a preprocessor.
//!
//! It errs toward too many: conditions are ignored, and a name counts in every folder that has it.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Component, Path, PathBuf};

use super::{Code, imports};

const FOLDER_FLAGS: &[&str] = &["-I", "--include-path", "-isystem", "-iquote", "-idirafter"];
const HEADER_FLAGS: &[&str] = &["-include", "--pre-include", "-imacros"];

/// The contents of each header by its [`normal`] path, or `None` if a macro hides the name of one.
pub fn of(code: &Code) -> Option<BTreeMap<PathBuf, Vec<u8>>> {
    if code.source.is_python() {
        return Some(imports::of(&code.source));
    }
    let beside = code.source.folder();
    let options = option_words(code);
    let mut folders = vec![beside.to_path_buf(), PathBuf::new()];
    for folder in values_of(&options, FOLDER_FLAGS) {
        folders.extend([folder.into(), beside.join(folder)]);
    }

    let mut names = included(&code.source.text, code).collect::<Option<Vec<_>>>()?;
    names.extend(values_of(&options, HEADER_FLAGS).into_iter().map(String::from));
    search(code, &folders, names, |text| included(text, code).collect())
}

/// Those that are found beside the source or through a relative `-I`, as far as their names show.
pub fn nearby(code: &Code) -> BTreeMap<PathBuf, Vec<u8>> {
    if code.source.is_python() {
        return imports::of(&code.source);
    }
    let beside = code.source.folder();
    let options = option_words(code);
    let is_relative = |name: &str| Path::new(name).is_relative();
    let folders = ["."].into_iter().chain(values_of(&options, &["-I", "--include-path"]));
    let folders: Vec<_> = folders.filter(|at| is_relative(at)).map(|at| beside.join(at)).collect();
    let names_in = |text: &str| -> Vec<_> {
        included(text, code).flatten().filter(|name| is_relative(name)).collect()
    };
    search(code, &folders, names_in(&code.source.text), |text| Some(names_in(text)))
        .unwrap_or_default()
}

fn search(
    code: &Code,
    folders: &[PathBuf],
    names: Vec<String>,
    names_in: impl Fn(&str) -> Option<Vec<String>>,
) -> Option<BTreeMap<PathBuf, Vec<u8>>> {
    let mut pending = vec![(code.source.folder().to_path_buf(), names)];
    let mut headers = BTreeMap::new();
    // Links may give one file endless names.
    let mut scanned = HashSet::new();
    while let Some((includer, names)) = pending.pop() {
        for folder in folders.iter().chain([&includer]) {
            for path in names.iter().map(|name| folder.join(name)).filter(|path| path.is_file()) {
                if headers.contains_key(&normal(&path)) {
                    continue;
                }
                let contents = fs::read(&path).ok()?;
                if scanned.insert(path.canonicalize().ok()?) {
                    let names = names_in(&String::from_utf8_lossy(&contents))?;
                    pending.push((path.parent()?.to_path_buf(), names));
                }
                headers.insert(normal(&path), contents);
            }
        }
    }
    Some(headers)
}

/// The folders of its `-I` options, if the code would find the same headers after a move with them.
pub fn movable_folders(code: &Code) -> Option<Vec<PathBuf>> {
    let options = option_words(code);
    let folders: Vec<_> = values_of(&options, &["-I"]).into_iter().map(PathBuf::from).collect();
    let all = values_of(&options, FOLDER_FLAGS).len() + values_of(&options, HEADER_FLAGS).len();
    let are_relative = all == folders.len() && folders.iter().all(|folder| folder.is_relative());
    // Python code may find any file by its own path.
    (are_relative && !code.source.is_python()).then_some(folders)
}

/// Absolute, and with no `..`.
pub fn normal(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in std::path::absolute(path).unwrap_or_else(|_| path.into()).components() {
        match part {
            Component::ParentDir => drop(normal.pop()),
            part => normal.push(part),
        }
    }
    normal
}

/// Each option as it stands, and also split, since some compilers read `-I dir` from one string.
fn option_words(code: &Code) -> Vec<String> {
    let mut words = Vec::new();
    for option in &code.options {
        words.push(option.clone());
        if option.starts_with('-') && option.contains(' ') {
            words.extend(shlex::split(option).unwrap_or_default());
        }
    }
    words
}

/// The values of flags written `-Ivalue`, `-I=value` or `-I value`.
fn values_of<'a>(options: &'a [String], flags: &[&str]) -> Vec<&'a str> {
    let value_at = |(index, option): (usize, &'a String)| match flags
        .iter()
        .find_map(|flag| option.strip_prefix(flag))?
    {
        "" => options.get(index + 1).map(String::as_str),
        joined => Some(joined.trim_start_matches(['=', ' '])),
    };
    options.iter().enumerate().filter_map(value_at).collect()
}

/// The name in each of a text's `#include` lines, unless a macro hides it.
fn included(text: &str, code: &Code) -> impl Iterator<Item = Option<String>> {
    let operands = text.trim_start_matches('\u{feff}').lines().filter_map(|line| {
        let directive = line.trim_start().strip_prefix('#')?.trim_start();
        ["include_next", "include", "embed"].iter().find_map(|word| directive.strip_prefix(word))
    });
    let name_in = |operand: &str| {
        let defined = code.defines.iter().find(|(name, _)| name == operand.trim());
        let operand = defined.map_or(operand, |(_, value)| value).trim();
        Some(operand.strip_prefix(['"', '<'])?.split(['"', '>']).next()?.to_string())
    };
    operands.map(name_in)
}
