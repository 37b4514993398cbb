//! How many copies of a case's buffers `cache: rotate` needs.

/// Caches do not evict in strict order, so the copies outgrow one several times.
const CACHE_MULTIPLE: usize = 3;
const MOST_COPIES: usize = 2048;
const MOST_LAUNCHES: usize = 50_000;

#[derive(Debug, PartialEq)]
pub enum Rotation {
    /// This many copies, the original included.
    Cold(usize),
    /// The user's `rotate_size` gives copies that the cache still holds.
    Lukewarm(usize),
    /// Flush instead, for this reason.
    Impossible(&'static str),
}

/// `touched` is the bytes that one pass of `steps` reads and writes, and `copy` what a copy takes.
pub fn plan_rotation(
    touched: usize,
    copy: usize,
    steps: usize,
    cache: usize,
    asked: Option<usize>,
    free: usize,
) -> Rotation {
    let target = asked.unwrap_or(CACHE_MULTIPLE * cache);
    let wanted = target.div_ceil(touched.max(1)).max(2);
    let most = MOST_COPIES.min(MOST_LAUNCHES / steps.max(1)).max(2);
    // The rest of the memory is left to the other variants and to libraries.
    let fitting = 1 + free / 2 / copy.max(1);
    let copies = wanted.min(most).min(fitting);
    let between_uses = (copies - 1).saturating_mul(touched);
    if copies == wanted {
        return if between_uses >= cache {
            Rotation::Cold(copies)
        } else {
            Rotation::Lukewarm(copies)
        };
    }
    match copies == fitting {
        _ if between_uses >= 2 * cache => Rotation::Cold(copies),
        true => Rotation::Impossible("enough copies do not fit in memory"),
        false => Rotation::Impossible(
            "the tensors are too small for copies of them to outgrow the cache",
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: usize = 1 << 20;

    fn plan(touched: usize, asked: Option<usize>, free: usize) -> Rotation {
        plan_rotation(touched, touched, 1, 50 * MIB, asked, free)
    }

    #[test]
    fn copies_outgrow_the_cache_or_are_not_called_cold() {
        assert_eq!(plan(MIB, None, 80_000 * MIB), Rotation::Cold(150));
        assert_eq!(plan(MIB, Some(8 * MIB), 80_000 * MIB), Rotation::Lukewarm(8));
    }

    #[test]
    fn tiny_and_huge_working_sets_are_flushed() {
        assert!(
            matches!(plan(768, None, 80_000 * MIB), Rotation::Impossible(why) if why.contains("small"))
        );
        assert!(
            matches!(plan(48_000 * MIB, None, 32_000 * MIB), Rotation::Impossible(why) if why.contains("memory"))
        );
    }
}
