//! The hash that tells whether a step's user kernel has been edited.
//!
//! Saved results hold it, so it leaves out where the files lie.

use std::collections::{BTreeSet, HashMap};

use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::{Case, Implementation};
use crate::kernel::{Code, Kernel, headers};

/// For each step, the hash of its user kernel, or of all the candidates of a tuned one.
pub fn kernel_hashes(case: &Case) -> Vec<Option<String>> {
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
        let mut hash = Xxh3::with_seed(*of_code.entry(code).or_insert_with(|| of_texts(code)));
        kernels.iter().for_each(|kernel| hash.update(&kernel.settings()));
        Some(format!("{:08x}", hash.digest() >> 32))
    });
    hashes.collect()
}

fn of_texts(code: &Code) -> u64 {
    let headers = headers::of(code).unwrap_or_default();
    let headers: BTreeSet<_> = headers.values().map(|contents| xxh3_64(contents)).collect();
    let texts = rmp_serde::to_vec(&(&*code.source.text, headers));
    xxh3_64(&texts.expect("plain data is written to memory"))
}
