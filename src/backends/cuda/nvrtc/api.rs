//! Loads NVRTC and runs one compilation (FFI).

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::Path;
use std::ptr::{null, null_mut};

use crate::backends::discovery::{SharedLibrary, functions};

type Status = u32;
type Handle = *mut c_void;
type Texts = *const *const c_char;

functions! {
    struct Api {
        fn nvrtcVersion(*mut c_int, *mut c_int) -> Status;
        fn nvrtcGetErrorString(Status) -> *const c_char;
        fn nvrtcGetNumSupportedArchs(*mut c_int) -> Status;
        fn nvrtcGetSupportedArchs(*mut u32) -> Status;
        fn nvrtcCreateProgram(*mut Handle, *const c_char, *const c_char, c_int, Texts, Texts) -> Status;
        fn nvrtcDestroyProgram(*mut Handle) -> Status;
        fn nvrtcAddNameExpression(Handle, *const c_char) -> Status;
        fn nvrtcCompileProgram(Handle, c_int, Texts) -> Status;
        fn nvrtcGetProgramLogSize(Handle, *mut usize) -> Status;
        fn nvrtcGetProgramLog(Handle, *mut u8) -> Status;
        fn nvrtcGetCUBINSize(Handle, *mut usize) -> Status;
        fn nvrtcGetCUBIN(Handle, *mut u8) -> Status;
        fn nvrtcGetLoweredName(Handle, *const c_char, *mut *const c_char) -> Status;
    }
}

pub struct Nvrtc {
    library: SharedLibrary,
    api: Api,
    /// Major and minor.
    pub version: (i32, i32),
    /// The compute capabilities that it compiles for, in rising order.
    pub capabilities: Vec<u32>,
}

pub struct Job<'a> {
    pub text: &'a str,
    pub file: &'a str,
    /// Names and contents of headers that are not on disk.
    pub headers: &'a [(&'a str, &'a str)],
    pub options: &'a [String],
    /// Kernels, whose templates are instantiated and whose lowered names are wanted.
    pub expressions: [&'a str; 2],
}

pub struct Product {
    pub cubin: Vec<u8>,
    pub log: String,
    pub lowered: [String; 2],
}

impl Nvrtc {
    pub fn new(library: SharedLibrary) -> Result<Self, String> {
        let api = Api::of(&library)?;
        let (mut major, mut minor, mut count) = (0, 0, 0);
        // SAFETY: the first calls write single ints, and the last `count` of them.
        let capabilities = unsafe {
            (api.nvrtcVersion)(&mut major, &mut minor);
            (api.nvrtcGetNumSupportedArchs)(&mut count);
            let mut capabilities = vec![0; count as usize];
            (api.nvrtcGetSupportedArchs)(capabilities.as_mut_ptr());
            capabilities
        };
        // NVRTC asks the loader for this by name, which finds nothing in a wheel unless it is loaded.
        let builtins = format!("libnvrtc-builtins.so.{major}.{minor}");
        SharedLibrary::open(&library.path().with_file_name(&builtins))
            .or_else(|_| SharedLibrary::open(Path::new(&builtins)))
            .map_err(|_| format!("lacks its companion {builtins}"))?;
        Ok(Self { library, api, version: (major, minor), capabilities })
    }

    pub fn path(&self) -> &Path {
        self.library.path()
    }

    /// The error is the compiler's log.
    pub fn compile(&self, job: &Job) -> Result<Product, String> {
        let program = Program::new(&self.api, job)?;
        let expressions = CTexts::new(job.expressions)?;
        let options = CTexts::new(job.options.iter().map(String::as_str))?;
        // SAFETY: the program is alive, and every text ends in a zero and outlives the call.
        let status = unsafe {
            for &expression in &expressions.pointers {
                program.check((self.api.nvrtcAddNameExpression)(program.handle, expression))?;
            }
            (self.api.nvrtcCompileProgram)(program.handle, options.len(), options.pointers.as_ptr())
        };
        let log = program.bytes(self.api.nvrtcGetProgramLogSize, self.api.nvrtcGetProgramLog)?;
        let log = String::from_utf8_lossy(&log).replace('\0', "").trim_end().to_owned();
        if let Err(reason) = program.check(status) {
            return Err(if log.is_empty() { reason } else { log });
        }
        Ok(Product {
            cubin: program.bytes(self.api.nvrtcGetCUBINSize, self.api.nvrtcGetCUBIN)?,
            lowered: [
                program.lowered(&expressions.texts[0])?,
                program.lowered(&expressions.texts[1])?,
            ],
            log,
        })
    }
}

/// An array of C strings.
struct CTexts {
    texts: Vec<CString>,
    pointers: Vec<*const c_char>,
}

impl CTexts {
    fn new<'a>(texts: impl IntoIterator<Item = &'a str>) -> Result<Self, String> {
        let texts: Vec<_> = (texts.into_iter().map(CString::new).collect::<Result<_, _>>())
            .map_err(|_| "the source or an option holds a zero byte; save it as UTF-8")?;
        Ok(Self { pointers: texts.iter().map(|text| text.as_ptr()).collect(), texts })
    }

    fn len(&self) -> c_int {
        self.texts.len() as c_int
    }
}

struct Program<'a> {
    api: &'a Api,
    handle: Handle,
}

impl<'a> Program<'a> {
    fn new(api: &'a Api, job: &Job) -> Result<Self, String> {
        let source = CTexts::new([job.text, job.file])?;
        let names = CTexts::new(job.headers.iter().map(|(name, _)| *name))?;
        let contents = CTexts::new(job.headers.iter().map(|(_, contents)| *contents))?;
        let mut program = Self { api, handle: null_mut() };
        // SAFETY: both arrays have the length given, and NVRTC copies every text.
        let status = unsafe {
            (api.nvrtcCreateProgram)(
                &mut program.handle,
                source.pointers[0],
                source.pointers[1],
                names.len(),
                contents.pointers.as_ptr(),
                names.pointers.as_ptr(),
            )
        };
        program.check(status).map(|()| program)
    }

    fn check(&self, status: Status) -> Result<(), String> {
        if status == 0 {
            return Ok(());
        }
        // SAFETY: it returns a static string for any code.
        Err(unsafe { CStr::from_ptr((self.api.nvrtcGetErrorString)(status)) }
            .to_string_lossy()
            .into())
    }

    fn bytes(
        &self,
        measure: unsafe extern "C" fn(Handle, *mut usize) -> Status,
        fetch: unsafe extern "C" fn(Handle, *mut u8) -> Status,
    ) -> Result<Vec<u8>, String> {
        let mut size = 0;
        // SAFETY: the second function writes as many bytes as the first has told.
        unsafe {
            self.check(measure(self.handle, &mut size))?;
            let mut bytes = vec![0; size];
            if size > 0 {
                self.check(fetch(self.handle, bytes.as_mut_ptr()))?;
            }
            Ok(bytes)
        }
    }

    fn lowered(&self, expression: &CStr) -> Result<String, String> {
        let mut name = null();
        // SAFETY: on success the name is a string that lives as long as the program.
        unsafe {
            self.check((self.api.nvrtcGetLoweredName)(
                self.handle,
                expression.as_ptr(),
                &mut name,
            ))?;
            Ok(CStr::from_ptr(name).to_string_lossy().into())
        }
    }
}

impl Drop for Program<'_> {
    fn drop(&mut self) {
        // SAFETY: nothing of the program is borrowed any more; a null handle is refused harmlessly.
        unsafe { (self.api.nvrtcDestroyProgram)(&mut self.handle) };
    }
}
