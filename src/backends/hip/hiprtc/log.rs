//! Reads hipRTC's log, which is clang's.

use crate::backends::gpu::rtc;
use crate::kernel::Code;

/// The file that the name expressions are given, which hipRTC writes after the source.
pub const NAME_EXPRESSIONS: &str = "<entry>";

/// A failed compilation's log for the user.
pub fn explain(log: &str, code: &Code) -> String {
    let is_error = |line: &&str| !line.starts_with(' ') && line.contains("error: ");
    let is_of_entry = |line: &&str| line.starts_with(NAME_EXPRESSIONS);
    if let Some(first) = log.lines().find(is_error).filter(is_of_entry)
        && let Some((_, cause)) = first.split_once("error: ")
    {
        return rtc::no_such_kernel(code, cause);
    }
    // Warnings before the first error would hide it wherever only one line is shown. Once the
    // source has an error, those of the name expressions only follow from it.
    let first_error = log.lines().position(|line| is_error(&line)).unwrap_or(0);
    let own = log.lines().skip(first_error).take_while(|line| !is_of_entry(line));
    let mut lines = rtc::shortened(own.map(str::to_owned).collect());
    if log.contains("'hip/") && log.contains("file not found") {
        lines.push("HIP's headers come with ROCm's package hip-dev (set ROCM_PATH)".into());
    }
    lines.join("\n")
}
