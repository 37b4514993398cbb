//! A file's bytes as text, however an editor or a shell saved them.

use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};

use super::Diagnostic;

/// YAML text with the file that errors name and that its paths are relative to.
#[derive(Clone, Debug)]
pub struct SpecText {
    pub path: PathBuf,
    pub text: String,
}

/// Reads UTF-8, UTF-16 and Windows-1252, with or without a byte-order mark, and any line ending.
pub fn decode(path: &Path, bytes: &[u8]) -> Result<SpecText, Diagnostic> {
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or_else(|| match utf16(bytes) {
        Some(encoding) => (encoding, 0),
        None if str::from_utf8(bytes).is_ok() => (encoding_rs::UTF_8, 0),
        None => (WINDOWS_1252, 0),
    });
    let (text, damaged) = encoding.decode_without_bom_handling(&bytes[mark..]);
    if damaged || text.contains('\0') {
        let cause = format!("{} is not a text file", path.display());
        return Err(Diagnostic::new(cause, "give a YAML spec, saved as UTF-8"));
    }
    // Files that were joined keep their marks, and DOS tools end a file with Ctrl-Z.
    let text = text.trim_end_matches('\x1a').replace("\r\n", "\n").replace('\r', "\n");
    Ok(SpecText { path: path.into(), text: text.replace("\n\u{feff}", "\n") })
}

/// The encoding, if it is UTF-16: by its mark, or by the zero beside its first ASCII character.
pub fn utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    match bytes {
        [0xff, 0xfe, ..] | [1..=127, 0, ..] => Some(UTF_16LE),
        [0xfe, 0xff, ..] | [0, 1..=127, ..] => Some(UTF_16BE),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decoded(bytes: &[u8]) -> String {
        decode(Path::new("spec.yaml"), bytes).unwrap().text
    }

    #[test]
    fn every_encoding_gives_the_same_text() {
        let text = "name: café\nsteps: []\n";
        let units = || text.encode_utf16();
        let little: Vec<u8> = units().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = units().flat_map(u16::to_be_bytes).collect();
        assert_eq!(decoded(&little), text);
        assert_eq!(decoded(&[&[0xfe, 0xff], &big[..]].concat()), text);
        assert_eq!(decoded(b"name: caf\xe9\r\nsteps: []\r"), text);
        assert_eq!(decoded(format!("\u{feff}{text}").as_bytes()), text);
    }

    #[test]
    fn binary_data_is_refused() {
        let error = decode(Path::new("x.npy"), b"\x93NUMPY\x01\0v\0").unwrap_err();
        assert!(error.to_string().starts_with("x.npy is not a text file"));
    }
}
