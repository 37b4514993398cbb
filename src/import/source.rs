//! A file or standard input as a stream of UTF-8 lines, whatever saved it.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

use encoding_rs::{Decoder, WINDOWS_1252};

use crate::spec::{self, Diagnostic};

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
        if path.join("graph.nnef").exists() {
            return Self::open(&path.join("graph.nnef"));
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
        let (text, _) = spec::utf16(&self.head)
            .unwrap_or(encoding_rs::UTF_8)
            .decode_with_bom_removal(&self.head);
        if text.contains('\n') { text.into() } else { text.replace('\r', "\n") }
    }

    pub fn lines(self) -> Lines {
        // A lone carriage return ends a line only where nothing else does: progress bars use it too.
        let end = if self.head.contains(&b'\n') { b'\n' } else { b'\r' };
        let utf16 = spec::utf16(&self.head);
        let mut bytes: Box<dyn Read> = Box::new(Cursor::new(self.head).chain(self.rest));
        if let Some(encoding) = utf16 {
            let decoder = encoding.new_decoder();
            bytes = Box::new(Transcoder { bytes: BufReader::new(bytes), decoder });
        }
        let reader = BufReader::with_capacity(1 << 16, bytes);
        Lines { path: self.path, reader, end, bytes: Vec::new(), number: 0, was_ended: true }
    }
}

fn unreadable(path: &Path, error: io::Error) -> Diagnostic {
    let suite = super::SUITES.iter().find(|suite| path == Path::new(suite.name));
    let remedy = suite.map(|suite| format!("the suite of that name is `@{}`", suite.name));
    Diagnostic::new(format!("cannot read {}: {error}", path.display()), remedy.unwrap_or_default())
}

struct Transcoder {
    bytes: BufReader<Box<dyn Read>>,
    decoder: Decoder,
}

impl Read for Transcoder {
    fn read(&mut self, utf8: &mut [u8]) -> io::Result<usize> {
        loop {
            let bytes = self.bytes.fill_buf()?;
            let (_, read, written, _) = self.decoder.decode_to_utf8(bytes, utf8, false);
            self.bytes.consume(read);
            if written > 0 || read == 0 {
                return Ok(written);
            }
        }
    }
}

pub struct Lines {
    pub path: PathBuf,
    reader: BufReader<Box<dyn Read>>,
    end: u8,
    bytes: Vec<u8>,
    /// The number of the latest line, from 1.
    pub number: u64,
    /// Whether the latest line had its line end.
    pub was_ended: bool,
}

impl Lines {
    /// Adds the next line to `text`, without its end. Gives `false` when there is none.
    pub fn append_to(&mut self, text: &mut String) -> Result<bool, Diagnostic> {
        self.bytes.clear();
        let mut limited = self.reader.by_ref().take(LINE_BYTES as u64 + 2);
        let read = limited.read_until(self.end, &mut self.bytes);
        if read.map_err(|error| unreadable(&self.path, error))? == 0 {
            return Ok(false);
        }
        self.number += 1;
        self.was_ended = self.bytes.last() == Some(&self.end);
        let line = match str::from_utf8(&self.bytes) {
            Ok(line) => line.into(),
            Err(_) => WINDOWS_1252.decode_without_bom_handling(&self.bytes).0,
        };
        // Files that were joined keep their marks, and DOS tools end a file with Ctrl-Z.
        *text += line.trim_start_matches('\u{feff}').trim_end_matches(['\n', '\r', '\x1a']);
        if text.len() > LINE_BYTES {
            let (path, number) = (self.path.display(), self.number);
            let cause = format!("{path}:{number}: the line is past the limit of 1 MiB");
            return Err(Diagnostic::new(
                cause,
                "remove that line, or check that this is the right file",
            ));
        }
        Ok(true)
    }
}
