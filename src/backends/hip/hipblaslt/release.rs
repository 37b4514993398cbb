//! What each release of hipBLASLt has, and on which GPUs.

/// The library's own version: major·100000 + minor·100 + patch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub i32);

/// The first release that has something.
#[derive(Clone, Copy)]
pub struct Since {
    version: Version,
    rocm: &'static str,
}

const fn since(major: i32, minor: i32, rocm: &'static str) -> Since {
    Since { version: Version(major * 100_000 + minor * 100), rocm }
}

/// Before it, the library had codes of its own for types.
pub const ROCM_6_1: Since = since(0, 7, "6.1");
pub const ROCM_6_2: Since = since(0, 8, "6.2");
pub const ROCM_6_3: Since = since(0, 10, "6.3");
pub const ROCM_7_0: Since = since(1, 0, "7.0");
pub const ROCM_7_1: Since = since(1, 1, "7.1");
pub const ROCM_7_2: Since = since(1, 2, "7.2");

impl Version {
    /// An older release may give the same code another meaning, or pass over it in silence.
    pub fn needs(self, since: Since, feature: &str) -> Result<(), String> {
        match self >= since.version {
            true => Ok(()),
            false => Err(format!("{feature} needs ROCm {} or later", since.rocm)),
        }
    }
}

/// The release that brought kernels for a GPU. Called without them, the library may end the process.
pub fn products_since(architecture: &str) -> Result<Since, String> {
    match architecture {
        "gfx90a" => Ok(ROCM_6_1),
        "gfx908" | "gfx1100" | "gfx1101" | "gfx1200" | "gfx1201" => Ok(ROCM_6_3),
        "gfx1103" | "gfx1150" | "gfx1151" => Ok(ROCM_7_0),
        _ if is_among(architecture, &["gfx8", "gfx90", "gfx10", "gfx110", "gfx115"]) => {
            Err(format!("it is not known to have kernels for {architecture}"))
        }
        _ => Ok(ROCM_6_1),
    }
}

/// Likewise for the extension ops.
pub fn extensions_since(architecture: &str) -> Result<Since, String> {
    match architecture {
        _ if is_among(architecture, &["gfx90a", "gfx94", "gfx95"]) => Ok(ROCM_6_1),
        _ if is_among(architecture, &["gfx11", "gfx12"]) => Ok(ROCM_7_2),
        _ => Err(format!("it has no extension ops for {architecture}")),
    }
}

fn is_among(architecture: &str, families: &[&str]) -> bool {
    families.iter().any(|family| architecture.starts_with(family))
}
