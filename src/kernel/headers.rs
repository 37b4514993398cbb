//! Finds the user's headers that some code includes, without running a preprocessor.
//!
//! It errs toward too many: conditions are ignored, and a name counts in every folder that has it.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use super::Code;

const FOLDER_FLAGS: &[&str] = &["-I", "--include-path", "-isystem", "-iquote", "-idirafter"];
const HEADER_FLAGS: &[&str] = &["-include", "--pre-include", "-imacros"];

/// The contents of each header, or `None` if a macro hides the name of one.
pub fn of(code: &Code) -> Option<BTreeMap<PathBuf, Vec<u8>>> {
    let beside = code.source.folder();
    let options: Vec<String> = code.options.iter().flat_map(|option| words(option)).collect();
    let mut folders = vec![beside.to_path_buf(), PathBuf::new()];
    for folder in values_of(&options, FOLDER_FLAGS) {
        folders.extend([folder.into(), beside.join(folder)]);
    }

    let mut names = included(&code.source.text, code)?;
    names.extend(values_of(&options, HEADER_FLAGS).into_iter().map(String::from));
    let mut pending = vec![(beside.to_path_buf(), names)];
    let mut headers = BTreeMap::new();
    while let Some((includer, names)) = pending.pop() {
        for folder in folders.iter().chain([&includer]) {
            for path in names.iter().map(|name| folder.join(name)).filter(|path| path.is_file()) {
                let identity = path.canonicalize().ok()?;
                if headers.contains_key(&identity) {
                    continue;
                }
                let contents = fs::read(&path).ok()?;
                let names = included(&String::from_utf8_lossy(&contents), code)?;
                pending.push((path.parent()?.to_path_buf(), names));
                headers.insert(identity, contents);
            }
        }
    }
    Some(headers)
}

/// An option as it stands, and also split, since some compilers read `-I dir` from one string.
fn words(option: &str) -> Vec<String> {
    let mut words = vec![option.to_string()];
    if option.starts_with('-') && option.contains(' ') {
        words.extend(shlex::split(option).unwrap_or_default());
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

/// The names in a text's `#include` lines.
fn included(text: &str, code: &Code) -> Option<Vec<String>> {
    let operands = text.trim_start_matches('\u{feff}').lines().filter_map(|line| {
        let directive = line.trim_start().strip_prefix('#')?.trim_start();
        ["include_next", "include", "embed"].iter().find_map(|word| directive.strip_prefix(word))
    });
    let name_in = |operand: &str| {
        let defined = code.defines.iter().find(|(name, _)| name == operand.trim());
        let operand = defined.map_or(operand, |(_, value)| value).trim();
        Some(operand.strip_prefix(['"', '<'])?.split(['"', '>']).next()?.to_string())
    };
    operands.map(name_in).collect()
}
