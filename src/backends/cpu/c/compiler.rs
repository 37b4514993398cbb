//! Runs the system's C compiler.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use serde::{Deserialize, Serialize};

use super::signature;
use crate::backends::cache::{Cache, Compiled, Toolchain, inputs};
use crate::backends::cpu::machine::processor_identity;
use crate::backends::{Error, Result};
use crate::kernel::{Build, Code};

/// The user's options follow these, and so override them. Hidden symbols keep a kernel from being
/// taken for a function of the same name in the C library.
const FLAGS: &[&str] = &["-O3", "-march=native", "-fPIC", "-fvisibility=hidden"];

/// These choose programs and libraries that the list of headers does not show.
const VARIABLES: [&str; 3] = ["LIBRARY_PATH", "COMPILER_PATH", "GCC_EXEC_PREFIX"];

#[derive(Serialize, Deserialize)]
pub struct Note {
    /// How many the entry has.
    pub parameters: usize,
    files: Vec<(PathBuf, u64)>,
}

pub struct Compiler {
    program: PathBuf,
    arguments: Vec<String>,
    /// What `--version` prints.
    banner: String,
}

impl Compiler {
    pub fn find() -> Result<Self> {
        let named = env::var("CC").ok().filter(|command| !command.trim().is_empty());
        let command = named.as_deref().unwrap_or("cc");
        let missing = || {
            Error::Unavailable(format!(
                "C kernels need a C compiler, and `{command}` cannot be run; install gcc or \
                 clang, or set CC to one"
            ))
        };
        let mut words = shlex::split(command)
            .filter(|_| !Path::new(command).is_file())
            .unwrap_or(vec![command.into()])
            .into_iter();
        let program = words.next().and_then(|name| locate(&name)).ok_or_else(missing)?;
        let mut compiler = Self { program, arguments: words.collect(), banner: String::new() };
        let output = compiler.command().arg("--version").output().map_err(|_| missing())?;
        compiler.banner = String::from_utf8_lossy(&output.stdout).into();
        Ok(compiler)
    }

    pub fn path(&self) -> String {
        self.program.display().to_string()
    }

    pub fn version(&self) -> Option<String> {
        let is_number = |word: &&str| {
            word.contains('.') && word.chars().all(|c| c == '.' || c.is_ascii_digit())
        };
        let first_line = self.banner.lines().next()?;
        first_line.split([' ', '-']).find(is_number).map(String::from)
    }

    /// A shared library with the trampoline.
    pub fn build(&self, code: &Code) -> Result<Compiled<Note>> {
        let folder = crate::process::scratch_folder().map_err(no_room)?;
        let source = folder.path().join("opseq_kernel.c");
        fs::write(&source, code.source.with_line_directive()).map_err(no_room)?;
        // Asked every time, since a new file may hide one that was read before.
        let included = self.run(code, &source, &["-M"])?;
        let named = inputs::in_make_rules(&included).into_iter().chain(code.files_in_options());
        // A wrapper script can change while the version that it prints does not.
        let scripts = self.arguments.iter().map(PathBuf::from).chain([self.program.clone()]);
        let files = inputs::hashed(named.chain(scripts), folder.path());
        let Self { program, arguments, banner } = self;
        let variables = VARIABLES.map(env::var_os);
        let toolchain = Toolchain {
            compiler: &format!("{:?}", (program, arguments, banner, FLAGS, variables, &files)),
            architecture: &processor_identity(),
            prelude: &signature::trampoline("", &["int sample".into()]),
        };
        let is_current = |note: &Note| inputs::are_unchanged(&note.files);
        let compile = || self.compile(code, &source, files.clone());
        Cache::of_user().get_current_or_compile(code, toolchain, is_current, compile)
    }

    fn compile(
        &self,
        code: &Code,
        source: &Path,
        mut files: Vec<(PathBuf, u64)>,
    ) -> Result<Compiled<Note>> {
        let binary = source.with_file_name("kernel.so");
        let run = |stage: &[&str]| self.run(code, source, stage);
        let declarations = match signature::declarations(&run(&["-E", "-P"])?, code) {
            Ok(declarations) => declarations,
            // A syntax error can hide the function, and is then the better message.
            Err(missing) => return run(&["-fsyntax-only"]).and(Err(missing)),
        };
        let trampoline = signature::trampoline(&code.entry, &declarations);
        fs::write(source, code.source.with_line_directive() + &trampoline).map_err(no_room)?;
        let linked = run(&["-shared", "-lm", "-Wl,-t", "-o", &binary.to_string_lossy()])?;
        files.extend(inputs::hashed(inputs::in_trace(&linked), &source.with_file_name("")));
        let note = Note { parameters: declarations.len(), files };
        Ok(Compiled { binary: fs::read(binary).map_err(no_room)?, note })
    }

    /// Gives what the compiler printed as its result.
    fn run(&self, code: &Code, source: &Path, stage: &[&str]) -> Result<String> {
        let mut command = self.command();
        // A compiler that is killed leaves its own temporary files too.
        command.env("TMPDIR", source.with_file_name(""));
        command.args(FLAGS).arg("-I").arg(code.source.folder());
        command.args(code.defines.iter().map(|(name, value)| format!("-D{name}={value}")));
        // Libraries among the options count only after the source that needs them.
        let output = command.arg(source).args(code.options_with_folders()).args(stage).output();
        let output = output
            .map_err(|error| Error::Compile(format!("cannot run {}: {error}", self.path())))?;
        if output.status.success() {
            return Ok(String::from_utf8_lossy(&output.stdout).into());
        }
        Err(Error::Compile(match String::from_utf8_lossy(&output.stderr).trim_end() {
            "" => format!("{} failed with {} and no message", self.path(), output.status),
            messages => messages.into(),
        }))
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).stdin(Stdio::null());
        command
    }
}

/// Builds the code, or finds it in the cache, and tells what went into it.
pub fn describe_build(code: &Code) -> Result<Build> {
    let compiler = Compiler::find()?;
    let files = compiler.build(code)?.note.files;
    let name = compiler.program.file_name().map(|name| name.to_string_lossy().into_owned());
    let words = name.filter(|name| name != "cc").into_iter().chain(compiler.version());
    let words: Vec<_> = words.chain(compiler.arguments.iter().cloned()).collect();
    Ok(Build { compiler: words.join(" "), files })
}

fn no_room(error: std::io::Error) -> Error {
    Error::Compile(format!(
        "cannot use a temporary file: {error}; set TMPDIR to a folder with room"
    ))
}

fn locate(name: &str) -> Option<PathBuf> {
    if name.contains('/') {
        return Some(name.into());
    }
    env::split_paths(&env::var_os("PATH")?)
        .map(|folder| folder.join(name))
        .find(|path| path.is_file())
}
