//! What the `OPSEQ_TEST_*` variables promise of this machine. A test fails, and never skips, if a
//! promised thing is missing, and says what it leaves out otherwise.

use std::ffi::OsString;

fn names_in(variable: &str) -> Vec<String> {
    let list = std::env::var(variable).unwrap_or_default();
    list.split(',').filter(|name| !name.is_empty()).map(String::from).collect()
}

pub fn promised_devices() -> Vec<String> {
    names_in("OPSEQ_TEST_DEVICES")
}

/// The CPU, then each promised device.
pub fn every_device() -> Vec<String> {
    let mut devices = promised_devices();
    if devices.is_empty() {
        left_out("every device but the CPU: OPSEQ_TEST_DEVICES names none");
    }
    devices.insert(0, "cpu".into());
    devices
}

fn first_promised(backends: &[&str]) -> Option<String> {
    let is_wanted = |id: &String| backends.iter().any(|backend| id.starts_with(backend));
    let found = promised_devices().into_iter().find(is_wanted);
    if found.is_none() {
        left_out(&format!("OPSEQ_TEST_DEVICES names no {} device", backends.join(" or ")));
    }
    found
}

/// The first promised device of a back end such as `cuda`.
pub fn promised(backend: &str) -> Option<String> {
    first_promised(&[backend])
}

pub fn promised_gpu() -> Option<String> {
    first_promised(&["cuda", "hip"])
}

/// Environment variables for opseq.
pub type Variables = Vec<(&'static str, OsString)>;

/// What leads opseq to the promised oneDNN: nothing, if it is compiled in.
pub fn promised_onednn() -> Option<Variables> {
    match std::env::var_os("OPSEQ_TEST_ONEDNN") {
        Some(folder) => Some(vec![("OPSEQ_LIBRARY_PATH", folder)]),
        None if cfg!(feature = "onednn-static") => Some(Vec::new()),
        None => {
            left_out("OPSEQ_TEST_ONEDNN names no folder with oneDNN");
            None
        }
    }
}

/// For a library or program that was not found.
#[track_caller]
pub fn left_out_unless_promised(name: &str, reason: &str) {
    let is_promised = names_in("OPSEQ_TEST_LIBRARIES").iter().any(|promised| promised == name);
    assert!(!is_promised, "OPSEQ_TEST_LIBRARIES promises {name}: {reason}");
    left_out(reason);
}

/// Writes past the test harness's capture, so that a passing run still shows it.
pub fn left_out(reason: &str) {
    use std::io::Write;
    let test = std::thread::current().name().unwrap_or("a test").to_owned();
    std::io::stderr().write_all(format!("left out {test}: {reason}\n").as_bytes()).unwrap();
}
