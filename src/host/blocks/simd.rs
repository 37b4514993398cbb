//! Reaches the processor's widest vectors from a binary that is built for the baseline.

use half::f16;
use half::slice::HalfFloatSliceExt;

/// Runs plain loops as the compiler vectorises them for this processor.
///
/// Only inlined code gains: mark the closure, and all that it calls, `#[inline(always)]`.
#[inline(always)]
pub fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    match *x86::LEVEL {
        // SAFETY: the processor has the features of its level.
        x86::Level::Avx512 => return unsafe { x86::with_avx512(work) },
        // SAFETY: likewise.
        x86::Level::Avx2 => return unsafe { x86::with_avx2(work) },
        x86::Level::Baseline => {}
    }
    work()
}

/// Sets each of `values` to a function of itself and its partner.
#[inline(always)]
pub fn update<T: Copy>(values: &mut [T], others: &[T], function: impl Fn(T, T) -> T) {
    vectorised(
        #[inline(always)]
        move || {
            for (value, other) in values.iter_mut().zip(others) {
                *value = function(*value, *other);
            }
        },
    );
}

pub fn widen_f16(from: &[f16], to: &mut [f32]) {
    #[cfg(target_arch = "x86_64")]
    if *x86::LEVEL != x86::Level::Baseline {
        // SAFETY: every level above the baseline has F16C.
        return unsafe { x86::widen_f16(from, to) };
    }
    from.convert_to_f32_slice(to);
}

pub fn narrow_f16(from: &[f32], to: &mut [f16]) {
    #[cfg(target_arch = "x86_64")]
    if *x86::LEVEL != x86::Level::Baseline {
        // SAFETY: every level above the baseline has F16C.
        return unsafe { x86::narrow_f16(from, to) };
    }
    to.convert_from_f32_slice(from);
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::is_x86_feature_detected as has;
    use std::arch::x86_64::{_MM_FROUND_TO_NEAREST_INT, _mm256_cvtph_ps, _mm256_cvtps_ph};
    use std::sync::LazyLock;

    use bytemuck::cast;
    use half::f16;

    #[derive(Clone, Copy, PartialEq)]
    pub enum Level {
        Baseline,
        Avx2,
        Avx512,
    }

    pub static LEVEL: LazyLock<Level> = LazyLock::new(|| {
        if !(has!("avx2") && has!("fma") && has!("f16c")) {
            Level::Baseline
        } else if has!("avx512f") && has!("avx512bw") && has!("avx512dq") && has!("avx512vl") {
            Level::Avx512
        } else {
            Level::Avx2
        }
    });

    #[target_feature(enable = "avx2,fma,f16c")]
    pub fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
        work()
    }

    #[target_feature(enable = "avx2,fma,f16c,avx512f,avx512bw,avx512dq,avx512vl")]
    pub fn with_avx512<R>(work: impl FnOnce() -> R) -> R {
        work()
    }

    #[target_feature(enable = "f16c")]
    pub fn widen_f16(from: &[f16], to: &mut [f32]) {
        let (from, from_rest) = from.as_chunks::<8>();
        let (to, to_rest) = to.as_chunks_mut::<8>();
        for (to, from) in to.iter_mut().zip(from) {
            *to = cast(_mm256_cvtph_ps(cast(*from)));
        }
        for (to, from) in to_rest.iter_mut().zip(from_rest) {
            *to = from.to_f32();
        }
    }

    #[target_feature(enable = "f16c")]
    pub fn narrow_f16(from: &[f32], to: &mut [f16]) {
        let (from, from_rest) = from.as_chunks::<8>();
        let (to, to_rest) = to.as_chunks_mut::<8>();
        for (to, from) in to.iter_mut().zip(from) {
            *to = cast(_mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(cast(*from)));
        }
        for (to, from) in to_rest.iter_mut().zip(from_rest) {
            *to = f16::from_f32(*from);
        }
    }
}
