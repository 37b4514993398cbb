//! `include:` lines, which put another file's text in their place, so that anchors cross files.

use std::path::{Path, PathBuf};

use crate::import::remarks::Place;
use crate::import::source::{HEAD_BYTES, Source};
use crate::import::workload::Workload;
use crate::spec::{Diagnostic, head};

const MOST_FILES: usize = 1000;

/// These come with the tools, so a file that was passed on often lacks them.
const INSTALLED: [&str; 2] = ["hipblaslt_common.yaml", "rocblas_common.yaml"];
/// This one only marks problems.
const KNOWN_BUGS: &str = "known_bugs.yaml";

/// The single precisions that the installed files define, with the types of A, B, C and D, and of the sums.
const PRECISIONS: &[(&str, [&str; 3])] = &[
    ("half_precision", ["f16_r", "f16_r", "f16_r"]),
    ("hpa_half_precision", ["f16_r", "f16_r", "f32_r"]),
    ("hpa_half_in_single_out_precision", ["f16_r", "f32_r", "f32_r"]),
    ("hpa_bf16_precision", ["bf16_r", "bf16_r", "f32_r"]),
    ("hpa_bf16_in_single_out_precision", ["bf16_r", "f32_r", "f32_r"]),
    ("single_precision", ["f32_r", "f32_r", "f32_r"]),
    ("xf32_precision", ["f32_r", "f32_r", "xf32_r"]),
    ("double_precision", ["f64_r", "f64_r", "f64_r"]),
    ("int8_precision", ["i8_r", "i32_r", "i32_r"]),
    ("i8_precision_dst_i32", ["i8_r", "i32_r", "i32_r"]),
    ("f8_precision_dst_fp16", ["f8_r", "f16_r", "f32_r"]),
    ("f8_precision_dst_bf16", ["f8_r", "bf16_r", "f32_r"]),
    ("f8_precision_dst_fp32", ["f8_r", "f32_r", "f32_r"]),
];

/// The lines of a file and of all that it includes, each with its origin.
#[derive(Default)]
pub struct Joined {
    pub lines: Vec<(String, Place)>,
    /// The first installed file that is not there.
    pub missing: Option<String>,
    /// Positions in `lines`, at which an installed file would have been.
    gaps: Vec<usize>,
    open: Vec<PathBuf>,
    files: usize,
    bytes: usize,
}

/// The file that a line includes.
pub fn included(line: &str) -> Option<&str> {
    line.strip_prefix("include")?.trim_start().strip_prefix(':')?.split_whitespace().next()
}

impl Joined {
    pub fn read(source: &Source, workload: &mut Workload) -> Result<Self, Diagnostic> {
        let mut joined = Self::default();
        joined.add(source, workload)?;
        let is_content = |(line, _): &(String, Place)| super::is_content(line);
        // The tools put a bare list under `Tests` themselves, after their installed file.
        if let Some(first) = joined.lines.iter().position(is_content)
            && let (line, place) = joined.lines[first].clone()
            && line.trim_start().starts_with('-')
        {
            joined.lines.splice(..first, [(String::new(), place), ("Tests:".into(), place)]);
            joined.gaps = vec![0];
        }
        let stand_in = joined.stand_in();
        joined.gaps.iter().for_each(|&gap| joined.lines[gap].0.clone_from(&stand_in));
        Ok(joined)
    }

    fn add(&mut self, source: &Source, workload: &mut Workload) -> Result<(), Diagnostic> {
        let (whole, warning) = source.whole_text("a problem file")?;
        workload.text_warnings.extend(warning);
        let file = workload.file(&source.path);
        self.files += 1;
        self.bytes += whole.text.len();
        self.open.push(source.path.canonicalize().unwrap_or_default());
        for (text, line) in whole.text.lines().zip(1..) {
            let place = Place { file, line };
            let Some(name) = included(text) else {
                self.lines.push((text.into(), place));
                continue;
            };
            let fail = |what: &str, remedy| {
                Err(workload.error_at(place, &format!("`{}` {what}", head(name, 200)), remedy))
            };
            let base = name.rsplit('/').next().unwrap_or(name);
            let folder = source.path.parent().unwrap_or(Path::new(""));
            match [name, base].map(|name| folder.join(name)).iter().find(|path| path.is_file()) {
                Some(path) if path.canonicalize().is_ok_and(|path| self.open.contains(&path)) => {
                    return fail("includes itself", "remove this line");
                }
                Some(_) if self.files >= MOST_FILES || self.bytes >= HEAD_BYTES => {
                    return fail("is past the limit of 1,000 files or 16 MiB", "import a part");
                }
                Some(path) => self.add(&Source::open(path)?, workload)?,
                None if INSTALLED.contains(&base) => {
                    self.missing.get_or_insert(base.into());
                    self.gaps.push(self.lines.len());
                    self.lines.push((String::new(), place));
                }
                None if base == KNOWN_BUGS => {}
                None => return fail("is not found", "put that file beside this one"),
            }
        }
        self.open.pop();
        Ok(())
    }

    /// Where a line of the joined text, counted from 1, came from.
    pub fn place(&self, line: usize) -> Place {
        self.lines[line.min(self.lines.len()) - 1].1
    }

    /// One line that defines the usual anchors, but for those that the files define themselves.
    fn stand_in(&self) -> String {
        let precision = |&(name, [input, output, sums]): &(&'static str, [&str; 3])| {
            let inputs = format!("a_type: {input}, b_type: {input}");
            let outputs = format!("c_type: {output}, d_type: {output}");
            (name, format!("{{{inputs}, {outputs}, compute_type: {sums}}}"))
        };
        let scan = ("c_scan_value", format!("[{}]", super::cases::SCANNED));
        let is_defined = |name: &str| {
            let anchor = format!("&{name}");
            let words = self.lines.iter().flat_map(|(line, _)| line.split_whitespace());
            words.into_iter().any(|word| word == anchor)
        };
        let anchors = PRECISIONS.iter().map(precision).chain([scan]);
        let anchors = anchors.filter(|(name, _)| !is_defined(name));
        let anchors: Vec<_> = anchors.map(|(name, value)| format!("&{name} {value}")).collect();
        format!("Usual anchors: [{}]", anchors.join(", "))
    }
}
