//! The four 8-bit floating-point encodings. The `float8` crate lacks AMD's two, so one
//! description serves all of them.

use std::sync::OnceLock;

#[derive(Clone, Copy, PartialEq)]
enum Specials {
    /// Only the all-ones magnitude is NaN.
    NanOnly,
    /// The top exponent holds infinities and NaNs.
    Ieee,
    /// The pattern of negative zero is the only NaN.
    UnsignedZero,
}

pub struct Minifloat {
    mantissa_bits: i32,
    bias: i32,
    largest_code: u8,
    specials: Specials,
    values: OnceLock<[f64; 256]>,
}

pub static E4M3: Minifloat = Minifloat::new(3, 7, 0x7e, Specials::NanOnly);
pub static E5M2: Minifloat = Minifloat::new(2, 15, 0x7b, Specials::Ieee);
pub static E4M3_FNUZ: Minifloat = Minifloat::new(3, 8, 0x7f, Specials::UnsignedZero);
pub static E5M2_FNUZ: Minifloat = Minifloat::new(2, 16, 0x7f, Specials::UnsignedZero);

impl Minifloat {
    const fn new(mantissa_bits: i32, bias: i32, largest_code: u8, specials: Specials) -> Self {
        Self { mantissa_bits, bias, largest_code, specials, values: OnceLock::new() }
    }

    /// The value of each of the 256 codes.
    pub fn values(&self) -> &[f64; 256] {
        self.values.get_or_init(|| std::array::from_fn(|code| self.value_of(code as u8)))
    }

    pub fn largest(&self) -> f64 {
        self.values()[usize::from(self.largest_code)]
    }

    fn value_of(&self, code: u8) -> f64 {
        let magnitude = code & 0x7f;
        let sign = if code == magnitude { 1.0 } else { -1.0 };
        match self.specials {
            Specials::UnsignedZero if code == 0x80 => return f64::NAN,
            Specials::Ieee if magnitude == self.largest_code + 1 => return sign * f64::INFINITY,
            _ if magnitude > self.largest_code => return f64::NAN,
            _ => {}
        }
        let exponent = i32::from(magnitude) >> self.mantissa_bits;
        let fraction = i32::from(magnitude) & ((1 << self.mantissa_bits) - 1);
        let significand = fraction + (i32::from(exponent > 0) << self.mantissa_bits);
        sign * libm::ldexp(significand.into(), exponent.max(1) - self.bias - self.mantissa_bits)
    }

    /// The nearest code, ties to even. Values past the range saturate, as GPUs convert them.
    pub fn encode(&self, value: f64) -> u8 {
        let unsigned_zero = self.specials == Specials::UnsignedZero;
        if value.is_nan() {
            return if unsigned_zero { 0x80 } else { 0x7f };
        }
        let size = value.abs().min(self.largest());
        let exponent = ((size.to_bits() >> 52) as i32 - 1023).max(1 - self.bias);
        let steps = libm::ldexp(size, self.mantissa_bits - exponent).round_ties_even() as i32;
        let magnitude = (((exponent + self.bias - 1) << self.mantissa_bits) + steps) as u8;
        let negative = value.is_sign_negative() && !(unsigned_zero && magnitude == 0);
        magnitude | u8::from(negative) << 7
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    const ALL: [&Minifloat; 4] = [&E4M3, &E5M2, &E4M3_FNUZ, &E5M2_FNUZ];

    #[test]
    fn the_same_bytes_mean_other_values_in_amds_encoding() {
        assert_eq!(E4M3.values()[0x38], 1.0);
        assert_eq!(E4M3.values()[0x80].to_bits(), (-0.0f64).to_bits());
        assert_eq!(E4M3_FNUZ.values()[0x38], 0.5);
        assert!(E4M3_FNUZ.values()[0x80].is_nan());
        assert_eq!(ALL.map(Minifloat::largest), [448.0, 57344.0, 240.0, 57344.0]);
    }

    #[test]
    fn every_finite_code_survives_a_round_trip_and_ties_go_to_even() {
        for format in ALL {
            let values = format.values();
            for code in (0..=255u8).filter(|&code| values[usize::from(code)].is_finite()) {
                assert_eq!(format.encode(values[usize::from(code)]), code);
            }
            for code in 0..format.largest_code {
                let middle = (values[usize::from(code)] + values[usize::from(code) + 1]) / 2.0;
                assert_eq!(format.encode(middle), code + code % 2);
            }
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), ..Default::default() })]
        #[test]
        fn no_code_is_nearer_than_the_chosen_one(fraction in -1.0..1.0f64, exponent in -20..20) {
            let value = libm::ldexp(fraction, exponent);
            for format in ALL {
                let chosen = format.values()[usize::from(format.encode(value))];
                let nearer = |other: &f64| (other - value).abs() < (chosen - value).abs();
                prop_assert!(chosen.is_finite() && !format.values().iter().any(nearer));
            }
        }
    }
}
