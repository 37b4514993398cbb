//! The one way to declare a piece of ROCm's C interface (FFI).
//!
//! Whatever [`bindings!`] declares is also written out as C++ assertions. A test holds those to a
//! file in `tests/hip/abi`, and `tests/hip/check-abi` compiles that file against AMD's headers.

#[cfg(test)]
pub mod assertions;

/// Declares types, constants and tables of functions under their C names.
///
/// ```text
/// bindings! {
///     file "hipblas" includes ["hipblas/hipblas.h"] when "hipblasVersionMajor >= 2";
///     enum hipblasOperation_t { HIPBLAS_OP_N = 111, HIPBLAS_OP_T = 112 }
///     constants c_uint { hipStreamNonBlocking = 1 }
///     struct hipUUID { bytes: [c_char; 16] }
///     functions Api { fn hipblasCreate(*mut Handle) -> hipblasStatus_t; }
/// }
/// ```
///
/// - `when` is optional: a condition of the preprocessor, for what only some versions have.
/// - An enum becomes a number of its own type, since a newer library may add values.
/// - A field whose name starts with `_` is a gap, and stands for fields that are not used.
/// - A pointer to `c_void` stands for any pointer; all others are checked with what they point to.
///
/// A module holds one such declaration.
macro_rules! bindings {
    (
        file $file:literal includes [$($header:literal),+] $(when $condition:literal)?;
        $($(#[$note:meta])* $kind:ident $name:ident { $($body:tt)* })*
    ) => {
        $($crate::backends::hip::abi::declare! { $(#[$note])* $kind $name { $($body)* } })*

        #[test]
        fn the_bindings_are_those_checked_against_the_headers() {
            let mut file = $crate::backends::hip::abi::assertions::File::new($file, &[$($header),+]);
            $(file.only_when($condition);)?
            $($crate::backends::hip::abi::describe! { file $kind $name { $($body)* } })*
            file.compare_with_committed();
        }
    };
}

macro_rules! declare {
    ($(#[$note:meta])* enum $name:ident { $($(#[$about:meta])* $constant:ident = $value:expr),* $(,)? }) => {
        $(#[$note])*
        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        #[repr(transparent)]
        pub struct $name(pub ::std::ffi::c_int);
        $(
            $(#[$about])*
            #[allow(non_upper_case_globals)]
            pub const $constant: $name = $name($value);
        )*
        #[cfg(test)]
        $crate::backends::hip::abi::assertions::named!($name);
    };
    ($(#[$note:meta])* constants $type:ident { $($(#[$about:meta])* $constant:ident = $value:expr),* $(,)? }) => {
        $(
            $(#[$about])*
            #[allow(non_upper_case_globals)]
            pub const $constant: $type = $value;
        )*
    };
    ($(#[$note:meta])* struct $name:ident { $($(#[$about:meta])* $field:ident: $type:ty),* $(,)? }) => {
        $(#[$note])*
        #[allow(non_camel_case_types, non_snake_case)]
        #[derive(Clone, Copy)]
        #[repr(C)]
        pub struct $name {
            $($(#[$about])* pub $field: $type,)*
        }

        impl Default for $name {
            fn default() -> Self {
                // SAFETY: its fields are numbers, raw pointers, and arrays and structs of those.
                unsafe { ::std::mem::zeroed() }
            }
        }
        #[cfg(test)]
        $crate::backends::hip::abi::assertions::named!($name);
    };
    ($(#[$note:meta])* functions $table:ident { $($body:tt)* }) => {
        $crate::backends::discovery::functions! { pub struct $table { $($body)* } }
    };
}

#[cfg(test)]
macro_rules! describe {
    ($file:ident enum $name:ident { $($(#[$about:meta])* $constant:ident = $value:expr),* $(,)? }) => {
        $file.enumeration(stringify!($name), &[$((stringify!($constant), $constant.0)),*]);
    };
    ($file:ident constants $type:ident { $($(#[$about:meta])* $constant:ident = $value:expr),* $(,)? }) => {
        $($file.constant(stringify!($constant), $constant);)*
    };
    ($file:ident struct $name:ident { $($(#[$about:meta])* $field:ident: $type:ty),* $(,)? }) => {
        $file.layout::<$name>(stringify!($name));
        $($file.field::<$type>(stringify!($name), stringify!($field), ::std::mem::offset_of!($name, $field));)*
    };
    ($file:ident functions $table:ident { $(fn $name:ident($($argument:ty),* $(,)?) -> $result:ty;)* }) => {
        $($file.function(stringify!($name), &[
            <$result as $crate::backends::hip::abi::assertions::CType>::pattern(),
            $(<$argument as $crate::backends::hip::abi::assertions::CType>::pattern()),*
        ]);)*
    };
}

#[cfg(test)]
pub(crate) use describe;
pub(crate) use {bindings, declare};
