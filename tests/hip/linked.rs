//! The `hip-sys` feature. The binary is not started, since what the runtime needs may be absent.

use std::process::Command;

#[test]
fn the_binary_is_linked_to_the_runtime() {
    let mut readelf = Command::new("readelf");
    readelf.args(["--dynamic", "--dyn-syms", "--wide", env!("CARGO_BIN_EXE_opseq")]);
    let listing = String::from_utf8(readelf.output().unwrap().stdout).unwrap();
    for needed in ["[libamdhip64.so.", " UND hipModuleLaunchKernel"] {
        assert!(listing.contains(needed), "{needed} is not in:\n{listing}");
    }
}
