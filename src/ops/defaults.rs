//! The defaults of keys that several ops have. serde takes each as a function.

use super::PerAxis;

pub fn yes() -> bool {
    true
}

pub fn one() -> f64 {
    1.0
}

pub fn whole_one() -> usize {
    1
}

pub fn zeros() -> PerAxis<usize> {
    PerAxis::all(0)
}

pub fn last_axis() -> i64 {
    -1
}

/// What a normalisation adds to the variance.
pub fn eps() -> f64 {
    1e-5
}
