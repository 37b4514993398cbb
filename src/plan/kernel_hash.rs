//! The hash that tells whether a step's user kernel has been edited.
//!
//! Saved results hold it, so it leaves out where the files lie.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::{Case, Implementation};
use crate::kernel::{Code, Kernel, headers};

pub struct KernelHash {
    pub digits: String,
    /// False if a macro names a header, so that an edit to it would leave the digits as they are.
    pub covers_headers: bool,
}

/// For each step, the hash of its user kernel, or of all the candidates of a tuned one.
pub fn kernel_hashes(case: &Case) -> Vec<Option<KernelHash>> {
    // A `repeat` may hold thousands of steps, which must not each read the headers.
    let mut of_code = HashMap::new();
    let hashes = case.steps().map(|step| {
        let kernels: Vec<&Kernel> = match &step.implementation {
            Implementation::Kernel(user) => vec![&user.kernel],
            Implementation::Tuned(space) => {
                space.candidates.iter().map(|candidate| &candidate.kernel.kernel).collect()
            }
            _ => return None,
        };
        let code = &kernels[0].code;
        let (texts, covers_headers) = *of_code.entry(code).or_insert_with(|| {
            let headers = headers::of(code);
            (of_texts(code, headers.iter().flat_map(BTreeMap::values)), headers.is_some())
        });
        let mut hash = Xxh3::with_seed(texts);
        kernels.iter().for_each(|kernel| hash.update(&kernel.settings()));
        Some(KernelHash { digits: format!("{:08x}", hash.digest() >> 32), covers_headers })
    });
    hashes.collect()
}

fn of_texts<'a>(code: &Code, headers: impl Iterator<Item = &'a Vec<u8>>) -> u64 {
    let headers: BTreeSet<_> = headers.map(|contents| xxh3_64(contents)).collect();
    let texts = rmp_serde::to_vec(&(&*code.source.text, headers));
    xxh3_64(&texts.expect("plain data is written to memory"))
}
