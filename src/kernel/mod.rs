//! A kernel as data: source, defines, geometry and arguments.

pub mod headers;
mod imports;
mod shortcut;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use shortcut::Shortcut;

use crate::tensor::TensorDesc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Cuda,
    Hip,
    Opencl,
    C,
    Python,
    Ptx,
    /// It is read from its file when it is loaded, so its source has no text.
    Cubin,
    /// What `host: true` makes of CUDA and HIP.
    #[schemars(skip)]
    #[serde(rename = "host")]
    GpuHost,
}

impl Language {
    /// Whether its entry is a function of the host, which has no grid.
    pub fn is_for_the_host(self) -> bool {
        matches!(self, Self::C | Self::GpuHost)
    }

    /// Whether the driver loads it as it is.
    pub fn is_prebuilt(self) -> bool {
        matches!(self, Self::Ptx | Self::Cubin)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Source {
    pub text: Arc<str>,
    /// `None` for a portable kernel, which each back end compiles behind its own prelude.
    pub language: Option<Language>,
    /// The file that compiler messages name. A user's includes are looked for beside it.
    pub file: PathBuf,
    /// The line of that file on which the text starts: past 1 for source written inside a spec.
    pub first_line: usize,
}

impl Source {
    /// The whole text of a file.
    pub fn of_file(file: &str, text: &str, language: Option<Language>) -> Self {
        Self { text: text.into(), language, file: file.into(), first_line: 1 }
    }

    /// Where its headers are looked for.
    pub fn folder(&self) -> &Path {
        self.file.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
    }

    pub fn is_python(&self) -> bool {
        self.language == Some(Language::Python)
    }

    /// The text, numbered so that a compiler's messages point into the source's own file.
    pub fn with_line_directive(&self) -> String {
        let file = self.file.to_string_lossy().replace('\\', r"\\").replace('"', "\\\"");
        let file = file.replace('\n', r"\n");
        let text = self.text.trim_start_matches('\u{feff}');
        format!("#line {} \"{file}\"\n{text}\n", self.first_line.max(1))
    }
}

/// All that a compiler needs. Sizes belong in the arguments, so that a sweep seldom recompiles.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Code {
    pub source: Source,
    /// The function, with its template arguments if it has any.
    pub entry: String,
    pub defines: Vec<(String, String)>,
    pub options: Vec<String>,
}

impl Code {
    /// The options, with each `-I` folder taken as relative to the source.
    pub fn options_with_folders(&self) -> Vec<String> {
        let placed = |folder: &str| self.source.folder().join(folder.trim()).display().to_string();
        let option = |(index, option): (usize, &String)| match option.strip_prefix("-I") {
            _ if index > 0 && self.options[index - 1] == "-I" => placed(option),
            Some(folder) if !folder.is_empty() => format!("-I{}", placed(folder)),
            _ => option.clone(),
        };
        self.options.iter().enumerate().map(option).collect()
    }

    /// Only what decides which files it names, so that the variants of a kernel are alike.
    pub fn without_variants(&self) -> Self {
        let is_name = |(_, value): &&(String, String)| value.trim().starts_with(['"', '<']);
        let is_variant = |option: &&String| {
            let value = option.rsplit_once('=').map(|(_, value)| value.parse::<f64>());
            option.starts_with("-D") || option.starts_with("-O") || matches!(value, Some(Ok(_)))
        };
        Self {
            source: self.source.clone(),
            entry: String::new(),
            defines: self.defines.iter().filter(is_name).cloned().collect(),
            options: self.options.iter().filter(|option| !is_variant(option)).cloned().collect(),
        }
    }

    /// The files among its options, as in `helper.c`, `@flags` or `-fprofile-use=counts`; and a cubin's own.
    pub fn files_in_options(&self) -> impl Iterator<Item = PathBuf> {
        let words = self.options.iter().flat_map(|option| option.split(['@', '=', ',']));
        let cubin =
            (self.source.language == Some(Language::Cubin)).then(|| self.source.file.clone());
        words.map(PathBuf::from).chain(cubin).filter(|path| path.is_file())
    }
}

/// What a C compiler says went into some code.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Build {
    /// Its version, with any arguments that `CC` gives it.
    pub compiler: String,
    /// The compiler itself and each file that it or the linker read, with a hash of its contents.
    pub files: Vec<(PathBuf, u64)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Kernel {
    pub code: Code,
    /// In blocks, on OpenCL too. A grid with a zero in it launches nothing.
    pub grid: [usize; 3],
    pub block: [usize; 3],
    /// Blocks that run together and can reach each other's shared memory; CUDA only.
    pub cluster: Option<[usize; 3]>,
    /// Dynamic shared memory.
    pub shared_bytes: usize,
    pub args: Vec<Arg>,
}

impl Kernel {
    pub fn block_threads(&self) -> usize {
        self.block.into_iter().fold(1, usize::saturating_mul)
    }

    /// With so many neighbouring blocks to a cluster.
    pub fn in_clusters(self, blocks: usize) -> Self {
        Self { cluster: (blocks > 1).then_some([blocks, 1, 1]), ..self }
    }

    /// All but the source, as bytes to be hashed.
    pub fn settings(&self) -> Vec<u8> {
        let Self { code, grid, block, cluster, shared_bytes, args } = self;
        let Code { source: _, entry, defines, options } = code;
        rmp_serde::to_vec(&(entry, defines, options, grid, block, cluster, shared_bytes, args))
            .expect("plain data is written to memory")
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Arg {
    /// A pointer to one of the step's buffers: its inputs, then its outputs, then its scratch.
    Buffer(usize),
    I32(i32),
    I64(i64),
    U32(u32),
    U64(u64),
    F32(f32),
    F64(f64),
    /// A struct of 64-bit integers passed by value: a shape with its strides, say.
    Struct(Vec<i64>),
    /// What CUDA's copy engine needs to move tiles of a buffer, passed by value.
    TensorMap(Box<TensorMap>),
    /// The stream on which host code queues its work.
    Stream,
}

/// A buffer that a user's kernel has to itself.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scratch {
    pub name: String,
    pub desc: TensorDesc,
    /// It starts as zeros and is then left alone. Otherwise it is poisoned as an output is.
    pub is_zeroed: bool,
}

/// An output that holds a copy of an input when a user's kernel starts. Both go by port order.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct InPlace {
    pub input: usize,
    pub output: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TensorMap {
    pub buffer: usize,
    pub desc: TensorDesc,
    /// The size of one tile along each axis.
    pub tile: Vec<usize>,
    /// The width in bytes of the pattern in shared memory: 0 for none, 32, 64 or 128.
    pub swizzle: usize,
}

impl TensorMap {
    pub const BYTES: usize = 128;
}

impl Arg {
    pub fn buffer_mut(&mut self) -> Option<&mut usize> {
        match self {
            Self::Buffer(buffer) => Some(buffer),
            Self::TensorMap(map) => Some(&mut map.buffer),
            _ => None,
        }
    }

    /// A number as a trampoline reads it: at the start of a word.
    pub fn word(&self) -> u64 {
        let bytes = self.bytes().unwrap_or_default();
        let mut word = [0; 8];
        word[..bytes.len()].copy_from_slice(bytes);
        u64::from_ne_bytes(word)
    }

    /// The bytes of an argument that is passed by value; `None` for what only a device knows.
    pub fn bytes(&self) -> Option<&[u8]> {
        match self {
            Self::Buffer(_) | Self::TensorMap(_) | Self::Stream => None,
            Self::I32(value) => Some(bytemuck::bytes_of(value)),
            Self::I64(value) => Some(bytemuck::bytes_of(value)),
            Self::U32(value) => Some(bytemuck::bytes_of(value)),
            Self::U64(value) => Some(bytemuck::bytes_of(value)),
            Self::F32(value) => Some(bytemuck::bytes_of(value)),
            Self::F64(value) => Some(bytemuck::bytes_of(value)),
            Self::Struct(fields) => Some(bytemuck::cast_slice(fields)),
        }
    }
}

/// The kernels that make up one step, in launch order.
#[derive(Clone, Debug, Default)]
pub struct Kernels {
    pub kernels: Vec<Kernel>,
    /// The size in bytes of each scratch buffer. Their contents are undefined at the start.
    pub scratch: Vec<usize>,
}

impl From<Kernel> for Kernels {
    fn from(kernel: Kernel) -> Self {
        Self { kernels: vec![kernel], scratch: Vec::new() }
    }
}

/// What an op may fit its kernels to.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Multiprocessors, compute units or cores.
    pub processors: usize,
    pub block_threads: usize,
    /// Shared memory that one block gets without asking for more.
    pub shared_bytes: usize,
    /// Shared memory that one block may ask for.
    pub most_shared_bytes: usize,
    pub family: Family,
}

/// The GPUs for which an op may have kernels besides its portable ones. Each can run those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Family {
    Other,
    /// NVIDIA's from sm_80 on, where a warp multiplies on tensor cores.
    Ampere,
    /// sm_90 alone, with its clusters, its copy engine and `wgmma`.
    Hopper,
}

impl Family {
    /// That of a CUDA device: 90 is sm_90.
    pub fn of_capability(capability: u32) -> Self {
        match capability {
            90 => Self::Hopper,
            80.. => Self::Ampere,
            _ => Self::Other,
        }
    }
}
