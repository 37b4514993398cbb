//! A file or standard input as a stream of UTF-8 lines.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

use crate::files::text::{self, Text};
use crate::spec::{Diagnostic, SpecText};

/// How much of an input is read before its format is chosen: a whole spec, and one byte more.
pub const HEAD_BYTES: usize = (16 << 20) + 1;
const LINE_BYTES: usize = 1 << 20;

pub struct Source {
    pub path: PathBuf,
    /// The first [`HEAD_BYTES`].
    pub head: Vec<u8>,
    rest: Box<dyn Read>,
}

impl Source {
    /// `-` is standard input.
    pub fn open(path: &Path) -> Result<Self, Diagnostic> {
        if path == Path::new("-") {
            return Self::new(Path::new("stdin"), Box::new(io::stdin()));
        }
        let mut in_folder = ["graph.nnef", "config.json"].map(|name| path.join(name)).into_iter();
        if let Some(file) = in_folder.find(|file| file.is_file()) {
            return Self::open(&file);
        }
        Self::new(path, Box::new(File::open(path).map_err(|error| unreadable(path, error))?))
    }

    pub fn new(path: &Path, mut rest: Box<dyn Read>) -> Result<Self, Diagnostic> {
        let mut head = Vec::new();
        let read = rest.by_ref().take(HEAD_BYTES as u64).read_to_end(&mut head);
        read.map_err(|error| unreadable(path, error))?;
        Ok(Self { path: path.into(), head, rest })
    }

    pub fn into_bytes(mut self) -> Result<Vec<u8>, Diagnostic> {
        self.rest.read_to_end(&mut self.head).map_err(|error| unreadable(&self.path, error))?;
        Ok(self.head)
    }

    pub fn is_whole(&self) -> bool {
        self.head.len() < HEAD_BYTES
    }

    pub fn has_extension(&self, extensions: &[&str]) -> bool {
        let own = self.path.extension().unwrap_or_default();
        extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension))
    }

    /// The head as text, for telling formats apart.
    pub fn preview(&self) -> String {
        let mut utf8 = Vec::new();
        text::utf8_stream(&self.head[..]).read_to_end(&mut utf8).expect("memory can be read");
        let text = String::from_utf8_lossy(&utf8);
        if text.contains('\n') { text.into() } else { text.replace('\r', "\n") }
    }

    /// All of it, with a warning if some is no text. `what` is such as `a spec`.
    pub fn whole_text(&self, what: &str) -> Result<(SpecText, Option<String>), Diagnostic> {
        if !self.is_whole() {
            let cause = format!("{} is past the limit of 16 MiB for {what}", self.path.display());
            return Err(Diagnostic::new(cause, "split it"));
        }
        let Text { text, warning } =
            text::decode(&self.path, &self.head).map_err(|cause| Diagnostic::new(cause, ""))?;
        Ok((SpecText { path: self.path.clone(), text }, warning))
    }

    /// The lines of the head alone.
    pub fn first_lines(&self) -> Lines<'_> {
        Lines::new(&self.path, self.line_end(), &self.head[..])
    }

    pub fn lines(self) -> Lines<'static> {
        Lines::new(&self.path, self.line_end(), Cursor::new(self.head).chain(self.rest))
    }

    /// A lone carriage return ends a line only where nothing else does: progress bars use it too.
    fn line_end(&self) -> u8 {
        if self.head.contains(&b'\n') { b'\n' } else { b'\r' }
    }
}

fn unreadable(path: &Path, error: io::Error) -> Diagnostic {
    let suite = super::SUITES.iter().find(|suite| path == Path::new(suite.name));
    let remedy = suite.map(|suite| format!("the suite of that name is `@{}`", suite.name));
    let is_command = path.to_string_lossy().contains(" -");
    let remedy = remedy.or(is_command.then(|| "put a command in a file, or pipe it to `-`".into()));
    Diagnostic::new(format!("cannot read {}: {error}", path.display()), remedy.unwrap_or_default())
}

/// What a carriage return would have written over comes as a line of its own, with the same number.
pub struct Lines<'a> {
    path: PathBuf,
    reader: BufReader<Box<dyn Read + 'a>>,
    end: u8,
    bytes: Vec<u8>,
    /// Of the first line that is not all text, and of the first that is too long.
    warnings: [Option<String>; 2],
    /// The number of the latest line, from 1.
    pub number: u64,
    /// Whether the latest line had its line end.
    pub was_ended: bool,
}

impl<'a> Lines<'a> {
    fn new(path: &Path, end: u8, bytes: impl Read + 'a) -> Self {
        Self {
            path: path.into(),
            reader: BufReader::with_capacity(1 << 16, Box::new(text::utf8_stream(bytes))),
            end,
            bytes: Vec::new(),
            warnings: [None, None],
            number: 0,
            was_ended: true,
        }
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.warnings.iter().flatten().cloned()
    }

    /// Puts the next line in `text`, without its end. Gives `false` when there is none.
    pub fn read_into(&mut self, text: &mut String) -> Result<bool, Diagnostic> {
        text.clear();
        let ending = self.read_bytes().map_err(|error| unreadable(&self.path, error))?;
        if ending.is_none() && self.bytes.is_empty() {
            return Ok(false);
        }
        self.number += u64::from(self.was_ended);
        self.was_ended = ending == Some(self.end);
        let (line, warning) = text::checked(&self.path, self.number, &self.bytes)
            .map_err(|cause| Diagnostic::new(cause, ""))?;
        if self.bytes.len() > LINE_BYTES {
            let path = self.path.display();
            let number = self.number;
            let warning =
                format!("{path}:{number}: the line is longer than 1 MiB, and is not read");
            self.warnings[1].get_or_insert(warning);
            return Ok(true);
        }
        self.warnings[0] = self.warnings[0].take().or(warning);
        // Files that were joined keep their marks, and DOS tools end a file with Ctrl-Z.
        *text += line.trim_start_matches('\u{feff}').trim_end_matches('\x1a');
        Ok(true)
    }

    /// Keeps little more than [`LINE_BYTES`] of a line, and gives the last byte of its ending.
    fn read_bytes(&mut self) -> io::Result<Option<u8>> {
        self.bytes.clear();
        let mut ending = None;
        while ending.is_none() {
            let buffer = self.reader.fill_buf()?;
            if buffer.is_empty() {
                return Ok(None);
            }
            // A NUL byte is refused, however long its line.
            let stop = memchr::memchr3(b'\n', b'\r', 0, buffer);
            let length = stop.unwrap_or(buffer.len());
            if self.bytes.len() <= LINE_BYTES {
                self.bytes.extend_from_slice(&buffer[..length]);
            }
            ending = stop.map(|stop| buffer[stop]);
            self.reader.consume(length + usize::from(stop.is_some()));
        }
        self.bytes.extend(ending.filter(|byte| *byte == 0));
        while ending == Some(b'\r') && self.end == b'\n' {
            let Some(&next @ (b'\r' | b'\n')) = self.reader.fill_buf()?.first() else { break };
            self.reader.consume(1);
            ending = Some(next);
        }
        Ok(ending)
    }
}
