//! Readable kernel names, from the C++ runtime's own demangler (FFI).

use std::ffi::{CStr, c_char, c_int};
use std::path::Path;
use std::ptr::null_mut;
use std::sync::LazyLock;

use crate::backends::discovery::{SharedLibrary, functions};

functions! {
    struct Api {
        fn __cxa_demangle(*const c_char, *mut c_char, *mut usize, *mut c_int) -> *mut c_char;
    }
}

static API: LazyLock<Option<Api>> =
    LazyLock::new(|| Api::of(&SharedLibrary::open(Path::new("libstdc++.so.6")).ok()?).ok());

/// The name as it stands if it is not mangled, or if the machine has no C++ runtime.
pub fn demangle(name: &CStr) -> String {
    // Without this test a C function named `f` would be read as the type `float`.
    if let Some(api) = API.as_ref().filter(|_| name.to_bytes().starts_with(b"_Z")) {
        // SAFETY: given no buffer, it returns null or a string from `malloc`.
        unsafe {
            let text = (api.__cxa_demangle)(name.as_ptr(), null_mut(), null_mut(), &mut 0);
            if !text.is_null() {
                let readable = CStr::from_ptr(text).to_string_lossy().into_owned();
                libc::free(text.cast());
                return readable;
            }
        }
    }
    name.to_string_lossy().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_mangled_names_change() {
        assert_eq!(demangle(c"_Z5sgemmILi64EEvPf"), "void sgemm<64>(float*)");
        assert_eq!(demangle(c"f"), "f");
        assert_eq!(demangle(c"_Zap"), "_Zap");
    }
}
