//! The oneDNN that the feature `onednn-static` compiles in, with the interface of `loaded` (FFI).

use std::path::{Path, PathBuf};

use onednn_src as _;

use crate::backends::{Error, Result};

// What GCC's build of it needs, and the crate does not ask for.
#[link(name = "stdc++")]
#[link(name = "gomp")]
unsafe extern "C" {}

/// This executable.
pub struct Library(PathBuf);

impl Library {
    pub fn path(&self) -> &Path {
        &self.0
    }
}

pub fn load<T>(accept: impl Fn(Library) -> Result<T, String>) -> Result<T> {
    accept(Library(std::env::current_exe().unwrap_or_default()))
        .map_err(|reason| Error::Unavailable(format!("the oneDNN that is compiled in {reason}")))
}

/// Declares a table of C functions that the linker fills.
macro_rules! functions {
    ($visible:vis struct $table:ident { $(fn $name:ident($($argument:ty),* $(,)?) -> $result:ty;)* }) => {
        $visible struct $table {
            $(pub $name: unsafe extern "C" fn($($argument),*) -> $result,)*
        }

        impl $table {
            pub fn of(_: &super::linked::Library) -> ::std::result::Result<Self, String> {
                unsafe extern "C" {
                    $(fn $name($(_: $argument),*) -> $result;)*
                }
                Ok(Self { $($name,)* })
            }
        }
    };
}
pub(super) use functions;
