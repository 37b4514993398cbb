//! benchdnn's batch files and commands: options that persist, lists that multiply out, and nested files.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use regex_lite::Regex;

use super::descriptor::{self, Keyed};
use crate::import::fields::Fields;
use crate::import::log::{Dialect, Mark, Reading};
use crate::import::remarks::Place;
use crate::import::source::Source;
use crate::import::workload::Workload;
use crate::spec::{Diagnostic, head};

pub const COMMAND: Dialect = Dialect {
    mark: Mark::Program("benchdnn"),
    reading: Reading::Into(|arguments, place, workload| {
        read_command(arguments, place, Reader::new(workload, Origin::Command, None))
    }),
    time: |_| None,
    is_logged: |_| false,
};

/// benchdnn ends the line of each result with the arguments that repeat it.
pub const REPRO: Dialect = Dialect {
    mark: Mark::Program("__REPRO:"),
    reading: Reading::Into(|arguments, place, workload| {
        read_command(arguments, place, Reader::new(workload, Origin::Result, None))
    }),
    ..COMMAND
};

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    BatchFile,
    Command,
    Result,
}

const DRIVERS: [&str; 8] = ["matmul", "ip", "conv", "deconv", "pool", "bnorm", "lnorm", "softmax"];
const OTHER_DRIVERS: [&str; 17] = [
    "binary",
    "brgemm",
    "concat",
    "eltwise",
    "gnorm",
    "graph",
    "lrn",
    "prelu",
    "reduction",
    "reorder",
    "resampling",
    "rnn",
    "sdpa",
    "self",
    "shuffle",
    "sum",
    "zeropad",
];

/// Options that steer benchdnn's own checking, timing and printing.
const NO_PART_OF_THE_PROBLEM: &[&str] = &[
    "mode",
    "mode-modifier",
    "engine",
    "verbose",
    "perf-template",
    "max-ms-per-prb",
    "fix-times-per-prb",
    "repeats-per-prb",
    "skip-impl",
    "impl",
    "global-impl",
    "global-skip-impl",
    "allow-enum-tags-only",
    "canonical",
    "mem-check",
    "fast-ref",
    "check-ref-impl",
    "summary",
    "ctx-init",
    "ctx-exe",
    "start",
    "fast-ref-gpu",
    "cpu-isa-hints",
    "attr-same-pd-check",
    "execution-mode",
    "num-streams",
    "memory-kind",
    "stream-kind",
    "buffer-prefix",
    "cold-cache",
];

const MOST_FILES: usize = 10_000;
const DEEPEST: usize = 32;
const MOST_PROBLEMS: usize = 200_000;

/// Whether the first word that is no comment is benchdnn's.
pub fn recognise(text: &str) -> bool {
    let first = text.lines().flat_map(words).next();
    first.is_some_and(|word| match word.strip_prefix("--") {
        Some(option) => option.starts_with(|c: char| c.is_ascii_lowercase()),
        None => !drivers_for(word).is_empty(),
    })
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split_whitespace().take_while(|word| !word.starts_with('#'))
}

/// The drivers whose descriptors look like this one, the usual one first.
fn drivers_for(descriptor: &str) -> &'static [&'static str] {
    let (sizes, _) = descriptor::split_name(descriptor);
    if sizes.contains('x') && sizes.split(':').all(|shape| descriptor::shape(shape).is_ok()) {
        return if sizes.contains(':') { &["matmul"] } else { &["lnorm", "softmax"] };
    }
    match Keyed::parse(sizes) {
        Ok(keys) if keys.has("ic") => {
            match (keys.has("oc"), ["kd", "kh", "kw"].iter().any(|key| keys.has(key))) {
                (true, true) => &["conv", "deconv"],
                (true, false) => &["ip"],
                (false, true) => &["pool"],
                (false, false) => &["bnorm"],
            }
        }
        _ => &[],
    }
}

/// benchdnn keeps each driver's files in a folder of its name, and names it in `test_conv_smoke`.
fn driver_of_path(path: &Path) -> Option<&'static str> {
    let path = std::path::absolute(path).ok()?;
    let name = path.file_name()?.to_str()?;
    let folder = path.parent()?.file_name().and_then(|folder| folder.to_str());
    let in_name = ["test_", "harness_"].iter().find_map(|prefix| name.strip_prefix(prefix));
    let named = [in_name.and_then(|rest| rest.split('_').next()), folder];
    named.into_iter().flatten().find_map(known_driver)
}

fn known_driver(name: &str) -> Option<&'static str> {
    DRIVERS.into_iter().chain(OTHER_DRIVERS).find(|driver| *driver == name)
}

pub fn read(source: Source, workload: &mut Workload) -> Result<(), Diagnostic> {
    workload.is_of_bench = true;
    Reader::new(workload, Origin::BatchFile, driver_of_path(&source.path)).read(source)
}

/// Each command starts from the defaults. What would spoil a batch file leaves only that command out.
fn read_command(arguments: &str, place: Place, mut reader: Reader) -> Result<(), Diagnostic> {
    let path = reader.workload.path(place).to_owned();
    reader.folders.extend(path.parent().map(Path::to_owned));
    // A shell would take these off.
    let arguments = arguments.replace(['\\', '"', '\''], "");
    let reason = match words(&arguments).try_for_each(|word| reader.word(word, place)) {
        Ok(()) if reader.problems > 0 || reader.filter.is_some() => return Ok(()),
        Ok(()) => "the command names no problem".into(),
        Err(Failure::Here(cause, remedy)) => format!("{cause}; {remedy}"),
        Err(Failure::Placed(error)) => error.to_string(),
    };
    reader.workload.add(Err(reason), place)
}

struct Reader<'a> {
    workload: &'a mut Workload,
    origin: Origin,
    driver: Option<&'static str>,
    /// Each `--name` with its list of values.
    options: IndexMap<String, String>,
    filter: Option<Regex>,
    open: Vec<PathBuf>,
    folders: Vec<PathBuf>,
    files: usize,
    problems: usize,
}

enum Failure {
    /// A cause and a remedy, for the word being read.
    Here(String, &'static str),
    Placed(Diagnostic),
}

impl<'a> Reader<'a> {
    fn new(workload: &'a mut Workload, origin: Origin, driver: Option<&'static str>) -> Self {
        Self {
            workload,
            origin,
            driver,
            options: IndexMap::new(),
            filter: None,
            open: Vec::new(),
            folders: Vec::new(),
            files: 0,
            problems: 0,
        }
    }

    fn read(&mut self, source: Source) -> Result<(), Diagnostic> {
        let file = self.workload.file(&source.path);
        let folder = source.path.parent().unwrap_or(Path::new("")).to_owned();
        if !self.folders.contains(&folder) {
            self.folders.push(folder);
        }
        self.open.push(source.path.canonicalize().unwrap_or_default());
        let mut lines = source.lines();
        let mut line = String::new();
        let mut word = String::new();
        while lines.read_into(&mut line)? {
            for part in words(&line) {
                word += part.trim_end_matches('\\');
                if part.ends_with('\\') && word.len() < 1 << 20 {
                    continue;
                }
                let place = Place { file, line: lines.number };
                self.word(&word, place).map_err(|failure| match failure {
                    Failure::Placed(diagnostic) => diagnostic,
                    Failure::Here(cause, remedy) => self.workload.error_at(place, &cause, remedy),
                })?;
                word.clear();
            }
        }
        self.workload.text_warnings.extend(lines.warnings());
        self.open.pop();
        Ok(())
    }

    fn word(&mut self, word: &str, place: Place) -> Result<(), Failure> {
        let (option, value) = word.split_once('=').unwrap_or((word, "true"));
        let Some(name) = option.strip_prefix("--") else {
            let is_noise = word.is_empty() || word.starts_with("-v");
            return if is_noise { Ok(()) } else { self.problem(word, place) };
        };
        if let Some(driver) = known_driver(name) {
            self.driver = Some(driver);
        }
        match name {
            "batch" => self.include(value)?,
            "match" => {
                let cause = || format!("`{}` is no regular expression", head(value, 60));
                self.filter =
                    Some(Regex::new(value).map_err(|_| Failure::Here(cause(), "correct it"))?);
            }
            _ if name == "reset" || known_driver(name).is_some() => {
                self.options.clear();
                self.filter = None;
            }
            "cold-cache" if !matches!(value, "" | "none") => {
                let note = "--cold-cache is not carried over: use --set cache=rotate";
                self.workload.note(note.into(), place);
            }
            _ if NO_PART_OF_THE_PROBLEM.contains(&name) => {}
            _ if value.is_empty() => drop(self.options.shift_remove(option)),
            _ => drop(self.options.insert(option.into(), value.into())),
        }
        Ok(())
    }

    fn include(&mut self, name: &str) -> Result<(), Failure> {
        let fail =
            |what: &str, remedy| Failure::Here(format!("`{}` {what}", head(name, 100)), remedy);
        let beside = self.folders.iter().rev().map(|folder| folder.join(name));
        let path = beside.chain([name.into()]).find(|path| path.is_file());
        let path =
            path.ok_or_else(|| fail("is not found", "put that batch file beside this one"))?;
        self.files += 1;
        if path.canonicalize().is_ok_and(|path| self.open.contains(&path)) {
            return Err(fail("includes itself", "remove this --batch"));
        } else if self.open.len() == DEEPEST || self.files > MOST_FILES {
            return Err(fail("is past the limit of 32 levels or 10,000 files", "import a part"));
        }
        Source::open(&path).and_then(|source| self.read(source)).map_err(Failure::Placed)
    }

    /// `None` for a word that is no driver's problem.
    fn driver_for(&self, descriptor: &str) -> Result<Option<&'static str>, Failure> {
        let has = |names: &[&str]| names.iter().any(|name| self.options.contains_key(*name));
        Ok(Some(match (self.driver, drivers_for(descriptor)) {
            (Some(other), _) if OTHER_DRIVERS.contains(&other) => {
                let remedy =
                    "the drivers matmul, ip, conv, deconv, pool, bnorm, lnorm and softmax are";
                let cause = format!("benchdnn's driver `{other}` is not imported");
                return Err(Failure::Here(cause, remedy));
            }
            (Some(driver), _) => driver,
            (_, []) => return Ok(None),
            (_, ["lnorm", _])
                if has(&["--flags", "--stat_tag"]) || descriptor.contains("lnorm") =>
            {
                "lnorm"
            }
            (_, ["lnorm", _]) if has(&["--axis"]) || descriptor.contains("softmax") => "softmax",
            (_, ["lnorm", _]) => {
                let cause = format!("`{}` is a problem of several drivers", head(descriptor, 60));
                return Err(Failure::Here(cause, "start the file with --lnorm or --softmax"));
            }
            (_, ["conv", _]) if descriptor.contains("deconv") => "deconv",
            (_, [usual, ..]) => usual,
        }))
    }

    /// Adds a descriptor under every combination of the options' values.
    fn problem(&mut self, descriptor: &str, place: Place) -> Result<(), Failure> {
        if self.filter.as_ref().is_some_and(|filter| !filter.is_match(descriptor)) {
            return Ok(());
        }
        let Some(driver) = self.driver_for(descriptor)? else {
            let reason = format!("`{}` is neither an option nor a problem", head(descriptor, 60));
            self.problems += 1;
            return self.workload.add(Err(reason), place).map_err(Failure::Placed);
        };
        let lists: Vec<(&String, Vec<&str>)> =
            self.options.iter().map(|(name, list)| (name, list.split(',').collect())).collect();
        let combinations =
            lists.iter().fold(1usize, |count, (_, list)| count.saturating_mul(list.len()));
        self.problems = self.problems.saturating_add(combinations);
        if self.problems > MOST_PROBLEMS {
            let cause = "the option lists multiply out past the limit of 200,000 problems";
            return Err(Failure::Here(cause.into(), "shorten the lists"));
        }
        for combination in 0..combinations {
            let mut fields = Fields::default();
            let mut period = combinations;
            for (name, list) in &lists {
                period /= list.len();
                match list[combination / period % list.len()] {
                    "" => {}
                    value => fields.push(name, value, &[("--bia_dt", "bia-dt")]),
                }
            }
            let call = match descriptor.matches('"').count() % 2 {
                0 => super::call(driver, fields, descriptor),
                _ => Err("its name has no closing quote: the file may be cut off".into()),
            };
            let commanded = &mut self.workload.commanded;
            match (self.origin, &call) {
                (Origin::Command, Ok(call)) => drop(commanded.insert(call.problem.clone())),
                (Origin::Result, Ok(call)) if commanded.contains(&call.problem) => continue,
                _ => {}
            }
            self.workload.add(call, place).map_err(Failure::Placed)?;
        }
        Ok(())
    }
}
