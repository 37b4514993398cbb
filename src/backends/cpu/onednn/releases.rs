//! What early releases of oneDNN 3 get wrong.

use super::algorithm::{GELU, LINEAR};
use super::choose::Unary;
use crate::backends::{Result, decline};

/// `functions` are those that one primitive applies, its post-ops included.
pub fn check(version: [i32; 3], functions: &[Unary]) -> Result<()> {
    let count = |wanted| functions.iter().filter(|Unary(kind, ..)| *kind == wanted).count();
    if version < [3, 1, 0] && count(LINEAR) > 1 {
        return decline("before version 3.1 it gives two scalings the same factor");
    }
    if version < [3, 2, 0] && count(GELU) > 0 {
        return decline("before version 3.2 its gelu is off by up to 2e-5 in f32");
    }
    Ok(())
}

/// Releases from 3.4 have parts of this, but none before 3.11 has been checked.
pub fn check_quantised(version: [i32; 3]) -> Result<()> {
    if version < [3, 11, 0] {
        return decline("narrow floats, 4-bit types and quantised weights need version 3.11");
    }
    Ok(())
}

pub fn check_scaled_floats(version: [i32; 3]) -> Result<()> {
    if version < [3, 13, 0] {
        return decline("before version 3.13 it may ignore the blocks of floating-point weights");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_releases_with_a_fault_decline() {
        let scaling = Unary(LINEAR, 0.5, 0.0);
        let takes =
            |functions: &[Unary]| [0, 1, 2].map(|minor| check([3, minor, 1], functions).is_ok());
        assert_eq!(takes(&[scaling]), [true, true, true]);
        assert_eq!(takes(&[scaling, scaling]), [false, true, true]);
        assert_eq!(takes(&[Unary(GELU, 0.0, 0.0)]), [false, false, true]);
    }
}
