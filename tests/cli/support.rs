//! Runs opseq in a scratch folder.
//!
//! These tests also run as a copied executable on machines that have a GPU and no Rust. There,
//! `OPSEQ_TEST_BINARY` names opseq and the current folder is the checkout.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

pub fn binary() -> PathBuf {
    let named = std::env::var_os("OPSEQ_TEST_BINARY").map(PathBuf::from);
    std::path::absolute(named.unwrap_or_else(|| env!("CARGO_BIN_EXE_opseq").into())).unwrap()
}

/// A file of the checkout, as an absolute path.
pub fn project_file(path: &str) -> String {
    std::path::absolute(path).unwrap().to_str().unwrap().into()
}

/// The devices that `OPSEQ_TEST_DEVICES` promises. A test fails, and never skips, if one is missing.
pub fn promised_devices() -> Vec<String> {
    let list = std::env::var("OPSEQ_TEST_DEVICES").unwrap_or_default();
    list.split(',').filter(|id| !id.is_empty()).map(String::from).collect()
}

/// The first promised device of a back end such as `cuda`. Says that the test is left out if none is.
pub fn promised(backend: &str) -> Option<String> {
    let found = promised_devices().into_iter().find(|id| id.starts_with(backend));
    if found.is_none() {
        left_out(&format!("OPSEQ_TEST_DEVICES names no {backend} device"));
    }
    found
}

/// The first promised CUDA or HIP device. Says that the test is left out if none is.
pub fn promised_gpu() -> Option<String> {
    let found =
        promised_devices().into_iter().find(|id| id.starts_with("cuda") || id.starts_with("hip"));
    if found.is_none() {
        left_out("OPSEQ_TEST_DEVICES names no cuda or hip device");
    }
    found
}

/// Writes past the test harness's capture, so that a passing run still shows it.
pub fn left_out(reason: &str) {
    use std::io::Write;
    let test = std::thread::current().name().unwrap_or("a test").to_owned();
    std::io::stderr().write_all(format!("left out {test}: {reason}\n").as_bytes()).unwrap();
}

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A folder that holds `spec.yaml`.
    pub fn with_spec(text: &str) -> Self {
        let folder = Self::new();
        folder.write("spec.yaml", text);
        folder
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path().join(name)).unwrap()
    }

    /// The elements of an f32 `.npy` file.
    pub fn npy(&self, name: &str) -> Vec<f32> {
        let bytes = std::fs::read(self.path().join(name)).unwrap();
        npyz::NpyFile::new(&bytes[..]).unwrap().into_vec().unwrap()
    }

    /// opseq with these arguments, split as a shell would, and a compile cache of its own.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(binary());
        command.args(shlex::split(arguments).unwrap()).current_dir(self.path());
        command.env("OPSEQ_CACHE_DIR", self.path().join("cache"));
        command
    }

    pub fn opseq(&self, arguments: &str) -> Output {
        Output::of(&mut self.command(arguments))
    }
}

#[derive(Debug)]
pub struct Output {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into(),
            stderr: String::from_utf8_lossy(&output.stderr).into(),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        let shown: String = self.stdout.chars().take(3000).collect();
        assert_eq!(self.code, Some(code), "stderr:\n{}\nstdout:\n{shown}", self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    /// The cases of `--format json`.
    #[track_caller]
    pub fn cases(&self) -> Vec<Value> {
        self.json()["cases"].as_array().unwrap().clone()
    }
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

/// Seeded choices.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }

    pub fn pick<T: Copy, const N: usize>(&mut self, choices: [T; N]) -> T {
        choices[self.below(N)]
    }

    /// Small sizes are as likely as large ones.
    pub fn size(&mut self, bits: usize) -> usize {
        let limit = 2 << self.below(bits);
        limit - self.below(limit / 2 + 1)
    }
}
