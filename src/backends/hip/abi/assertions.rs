//! Writes bindings out as C++ assertions, in the terms of `tests/hip/abi/patterns.hpp`.

use std::ffi::c_void;
use std::fmt::Display;
use std::fs;
use std::path::PathBuf;

/// A Rust type that may cross into C.
pub trait CType {
    /// What the C type in its place must match.
    fn pattern() -> String;
}

macro_rules! plain {
    ($($pattern:literal: $($type:ty),+;)*) => {
        $($(impl CType for $type {
            fn pattern() -> String {
                format!("{}<{}>", $pattern, size_of::<$type>())
            }
        })+)*
    };
}

plain! {
    "Signed": i8, i16, i32, i64, isize;
    "Unsigned": bool, u8, u16, u32, u64, usize;
    "Float": f32, f64;
}

macro_rules! named {
    ($name:ident) => {
        impl $crate::backends::hip::abi::assertions::CType for $name {
            fn pattern() -> String {
                stringify!($name).into()
            }
        }
    };
}
pub(crate) use named;

impl CType for () {
    fn pattern() -> String {
        "void".into()
    }
}

impl CType for c_void {
    fn pattern() -> String {
        "Anything".into()
    }
}

impl<T: CType> CType for *mut T {
    fn pattern() -> String {
        format!("{}*", T::pattern())
    }
}

impl<T: CType> CType for *const T {
    fn pattern() -> String {
        format!("{}*", T::pattern())
    }
}

impl<T: CType, const N: usize> CType for [T; N] {
    fn pattern() -> String {
        format!("Array<{}, {N}>", T::pattern())
    }
}

pub struct File {
    path: PathBuf,
    lines: Vec<String>,
    is_conditional: bool,
}

impl File {
    pub fn new(name: &str, headers: &[&str]) -> Self {
        let mut lines = vec![
            "// Generated from the bindings in src/backends/hip. Do not edit.".to_owned(),
            "#include \"patterns.hpp\"".to_owned(),
        ];
        lines.extend(headers.iter().map(|header| format!("#include <{header}>")));
        Self {
            path: PathBuf::from(format!("tests/hip/abi/{name}.cpp")),
            lines,
            is_conditional: false,
        }
    }

    pub fn only_when(&mut self, condition: &str) {
        self.lines.push(format!("#if {condition}"));
        self.is_conditional = true;
    }

    pub fn enumeration(&mut self, name: &str, values: &[(&str, i32)]) {
        self.lines.push(format!("\nENUM({name});"));
        let members =
            values.iter().map(|(member, value)| format!("MEMBER({name}, {member}, {value});"));
        self.lines.extend(members);
    }

    pub fn constant(&mut self, name: &str, value: impl Display) {
        self.lines.push(format!("CONSTANT({name}, {value});"));
    }

    pub fn layout<T>(&mut self, name: &str) {
        self.lines.push(format!("\nSTRUCT({name}, {}, {});", size_of::<T>(), align_of::<T>()));
    }

    pub fn field<T: CType>(&mut self, owner: &str, name: &str, offset: usize) {
        if !name.starts_with('_') {
            let name = name.trim_start_matches("r#");
            self.lines.push(format!("FIELD({owner}, {name}, {offset}, {});", T::pattern()));
        }
    }

    /// `types` are the result and then the parameters.
    pub fn function(&mut self, name: &str, types: &[String]) {
        self.lines.push(format!("FUNCTION({name}, {});", types.join(", ")));
    }

    pub fn compare_with_committed(mut self) {
        if self.is_conditional {
            self.lines.push("#else\n#pragma message \"not for these headers\"\n#endif".into());
        }
        let text = self.lines.join("\n") + "\n";
        if std::env::var_os("OPSEQ_TEST_WRITE_ABI").is_some() {
            fs::write(&self.path, &text).unwrap();
        }
        assert!(
            fs::read_to_string(&self.path).is_ok_and(|committed| committed == text),
            "{} is not what the bindings declare; run this test with OPSEQ_TEST_WRITE_ABI=1, and \
             then tests/hip/check-abi",
            self.path.display()
        );
    }
}

#[test]
fn nothing_of_the_c_interface_is_declared_in_another_way() {
    let mut pending = vec![PathBuf::from("src/backends/hip")];
    while let Some(path) = pending.pop() {
        if path.is_dir() && !path.ends_with("abi") {
            pending.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let text = fs::read_to_string(&path).unwrap();
            for way in ["functions!", "#[repr(C", "extern \"C\" {", ".function::<", "cudarc"] {
                assert!(!text.contains(way), "{} has `{way}`; use bindings!", path.display());
            }
        }
    }
}
