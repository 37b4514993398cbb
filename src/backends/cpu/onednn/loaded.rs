//! A oneDNN that is looked for at run time.

use crate::backends::Result;
use crate::backends::discovery::Search;
pub(super) use crate::backends::discovery::{SharedLibrary as Library, functions};

pub fn load<T>(accept: impl Fn(Library) -> Result<T, String>) -> Result<T> {
    let files = ["libdnnl.so.3", "libdnnl.so.3.6", "libdnnl.so", "libdnnl.so.2"].map(String::from);
    let remedy =
        "install oneDNN 3: `conda install -c conda-forge onednn` or `pip install onednn-cpu-gomp`";
    Search { title: "oneDNN", files: &files, installations: &[], wheel_folders: &[], remedy }
        .load(accept)
}
