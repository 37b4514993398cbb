//! Users' kernels in C: compiled with the system's compiler, loaded, and called through a trampoline.

mod compiler;
mod module;
mod signature;

use std::cell::OnceCell;
use std::rc::Rc;

use self::compiler::Compiler;
pub use self::compiler::describe_build;
use self::module::Module;
use super::routine::Task;
use crate::backends::cache::Loaded;
use crate::backends::{Error, Launch, Program, Region, Result};
use crate::kernel::{Arg, Code, Kernel, Language};
use crate::record::LibraryInfo;

pub fn compiler_info() -> LibraryInfo {
    let name = "cc".into();
    match Compiler::find() {
        Ok(compiler) => LibraryInfo {
            name,
            version: compiler.version(),
            path: Some(compiler.path()),
            problem: None,
        },
        Err(error) => LibraryInfo { name, problem: Some(error.to_string()), ..Default::default() },
    }
}

#[derive(Default)]
pub struct Modules {
    compiler: OnceCell<Result<Compiler>>,
    loaded: Loaded<Module>,
}

impl Modules {
    /// A kernel that uses OpenMP gets this many threads.
    pub fn program(&self, kernel: &Kernel, threads: usize) -> Result<Box<dyn Program>> {
        match kernel.code.source.language {
            Some(Language::C) => {}
            Some(language) => return Err(Error::foreign_kernel(&kernel.code.entry, language)),
            None => return Err(Error::Unsupported("the CPU runs no portable kernels".into())),
        }
        let module = self.loaded.get_or_load(&kernel.code, || self.load(&kernel.code))?;
        crate::backends::signature::check(kernel, &module.parameters)?;
        Ok(Box::new(Function { module, args: kernel.args.clone(), threads }))
    }

    fn load(&self, code: &Code) -> Result<Module> {
        let compiler = self.compiler.get_or_init(Compiler::find).as_ref().map_err(Error::clone)?;
        let built = compiler.build(code)?;
        let is_sanitized = code.options.iter().any(|option| option.starts_with("-fsanitize"));
        Module::load(&built.binary, built.note.parameters, is_sanitized)
    }
}

struct Function {
    module: Rc<Module>,
    args: Vec<Arg>,
    threads: usize,
}

impl Program for Function {
    fn bind(&self, buffers: &[Region]) -> Result<Box<dyn Launch>> {
        let word = |arg: &Arg| match arg {
            Arg::Buffer(index) => buffers[*index].address() as u64,
            number => number.word(),
        };
        let words: Vec<u64> = self.args.iter().map(word).collect();
        let module = self.module.clone();
        let threads = self.threads;
        Ok(Task::boxed(move || module.call(&words, threads)))
    }
}
