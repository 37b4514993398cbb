//! Element types: their names, precision and conversion to and from f64.

use std::fmt;
use std::str::FromStr;

use half::{bf16, f16};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use super::minifloat::{self, Minifloat};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum DType {
    F64,
    F32,
    F16,
    Bf16,
    F8E4M3,
    F8E5M2,
    F8E4M3Fnuz,
    F8E5M2Fnuz,
    I8,
    U8,
    I16,
    I32,
    I64,
    Bool,
}

impl DType {
    pub const ALL: [Self; 14] = [
        Self::F64,
        Self::F32,
        Self::F16,
        Self::Bf16,
        Self::F8E4M3,
        Self::F8E5M2,
        Self::F8E4M3Fnuz,
        Self::F8E5M2Fnuz,
        Self::I8,
        Self::U8,
        Self::I16,
        Self::I32,
        Self::I64,
        Self::Bool,
    ];

    /// The name that results use, then the other spellings that are read.
    fn spellings(self) -> &'static [&'static str] {
        match self {
            Self::F64 => &["f64", "fp64", "float64", "double"],
            Self::F32 => &["f32", "fp32", "float32", "float", "single"],
            Self::F16 => &["f16", "fp16", "float16", "half"],
            Self::Bf16 => &["bf16", "bfloat16", "bfp16"],
            Self::F8E4M3 => {
                &["f8e4m3", "e4m3", "f8_e4m3", "fp8e4m3", "fp8_e4m3", "f8e4m3fn", "float8_e4m3fn"]
            }
            Self::F8E5M2 => &["f8e5m2", "e5m2", "f8_e5m2", "fp8e5m2", "fp8_e5m2", "float8_e5m2"],
            Self::F8E4M3Fnuz => &["f8e4m3fnuz", "e4m3fnuz", "float8_e4m3fnuz"],
            Self::F8E5M2Fnuz => &["f8e5m2fnuz", "e5m2fnuz", "float8_e5m2fnuz"],
            Self::I8 => &["i8", "int8", "s8"],
            Self::U8 => &["u8", "uint8"],
            Self::I16 => &["i16", "int16", "s16"],
            Self::I32 => &["i32", "int32", "s32"],
            Self::I64 => &["i64", "int64", "s64"],
            Self::Bool => &["bool", "boolean"],
        }
    }

    pub fn name(self) -> &'static str {
        self.spellings()[0]
    }

    /// Bytes in one element.
    pub fn size(self) -> usize {
        match self {
            Self::F64 | Self::I64 => 8,
            Self::F32 | Self::I32 => 4,
            Self::F16 | Self::Bf16 | Self::I16 => 2,
            _ => 1,
        }
    }

    pub fn is_float(self) -> bool {
        !matches!(self, Self::I8 | Self::U8 | Self::I16 | Self::I32 | Self::I64 | Self::Bool)
    }

    pub fn is_f8(self) -> bool {
        self.minifloat().is_some()
    }

    fn minifloat(self) -> Option<&'static Minifloat> {
        match self {
            Self::F8E4M3 => Some(&minifloat::E4M3),
            Self::F8E5M2 => Some(&minifloat::E5M2),
            Self::F8E4M3Fnuz => Some(&minifloat::E4M3_FNUZ),
            Self::F8E5M2Fnuz => Some(&minifloat::E5M2_FNUZ),
            _ => None,
        }
    }

    /// The type that arithmetic on this one is done in: f64, f32 or, for integers, i64.
    pub fn working(self) -> Self {
        match self {
            Self::F64 => Self::F64,
            _ if self.is_float() => Self::F32,
            _ => Self::I64,
        }
    }

    /// The largest relative error of one rounding to nearest; 0 for integers.
    pub fn roundoff(self) -> f64 {
        let significant_bits = match self {
            Self::F64 => 53,
            Self::F32 => 24,
            Self::F16 => 11,
            Self::Bf16 => 8,
            Self::F8E4M3 | Self::F8E4M3Fnuz => 4,
            Self::F8E5M2 | Self::F8E5M2Fnuz => 3,
            _ => return 0.0,
        };
        1.0 / (1u64 << significant_bits) as f64
    }

    /// The smallest positive value.
    pub fn smallest(self) -> f64 {
        let mut value = [0.0];
        self.decode(&1u64.to_le_bytes()[..self.size()], &mut value);
        value[0]
    }

    /// The lowest and highest finite values.
    pub fn range(self) -> (f64, f64) {
        let largest = match self {
            Self::F64 => f64::MAX,
            Self::F32 => f32::MAX.into(),
            Self::F16 => f16::MAX.into(),
            Self::Bf16 => bf16::MAX.into(),
            Self::I8 => return (i8::MIN.into(), i8::MAX.into()),
            Self::U8 => return (0.0, u8::MAX.into()),
            Self::I16 => return (i16::MIN.into(), i16::MAX.into()),
            Self::I32 => return (i32::MIN.into(), i32::MAX.into()),
            Self::I64 => return (i64::MIN as f64, i64::MAX as f64),
            Self::Bool => return (0.0, 1.0),
            _ => self.minifloat().map_or(0.0, Minifloat::largest),
        };
        (-largest, largest)
    }

    /// Reads packed little-endian elements.
    pub fn decode(self, bytes: &[u8], values: &mut [f64]) {
        fn each<const N: usize>(bytes: &[u8], values: &mut [f64], read: impl Fn([u8; N]) -> f64) {
            for (value, element) in values.iter_mut().zip(bytes.as_chunks().0) {
                *value = read(*element);
            }
        }
        if let Some(table) = self.minifloat().map(Minifloat::values) {
            return each(bytes, values, |[code]| table[usize::from(code)]);
        }
        match self {
            Self::F64 => each(bytes, values, f64::from_le_bytes),
            Self::F32 => each(bytes, values, |b| f32::from_le_bytes(b).into()),
            Self::F16 => each(bytes, values, |b| f16::from_le_bytes(b).to_f32().into()),
            Self::Bf16 => {
                each(bytes, values, |[low, high]| f32::from_le_bytes([0, 0, low, high]).into())
            }
            Self::I8 => each(bytes, values, |b| i8::from_le_bytes(b).into()),
            Self::I16 => each(bytes, values, |b| i16::from_le_bytes(b).into()),
            Self::I32 => each(bytes, values, |b| i32::from_le_bytes(b).into()),
            Self::I64 => each(bytes, values, |b| i64::from_le_bytes(b) as f64),
            _ => each(bytes, values, |[byte]| byte.into()),
        }
    }

    /// Writes packed little-endian elements, rounding to nearest. Integers and 8-bit floats saturate.
    pub fn encode(self, values: &[f64], bytes: &mut [u8]) {
        fn each<const N: usize>(values: &[f64], bytes: &mut [u8], write: impl Fn(f64) -> [u8; N]) {
            for (element, value) in bytes.as_chunks_mut().0.iter_mut().zip(values) {
                *element = write(*value);
            }
        }
        if let Some(format) = self.minifloat() {
            return each(values, bytes, |v| [format.encode(v)]);
        }
        match self {
            Self::F64 => each(values, bytes, f64::to_le_bytes),
            Self::F32 => each(values, bytes, |v| (v as f32).to_le_bytes()),
            Self::F16 => each(values, bytes, |v| f16::from_f32(v as f32).to_le_bytes()),
            Self::Bf16 => each(values, bytes, |v| bf16::from_f32(v as f32).to_le_bytes()),
            Self::I8 => each(values, bytes, |v| (v.round_ties_even() as i8).to_le_bytes()),
            Self::U8 => each(values, bytes, |v| [v.round_ties_even() as u8]),
            Self::I16 => each(values, bytes, |v| (v.round_ties_even() as i16).to_le_bytes()),
            Self::I32 => each(values, bytes, |v| (v.round_ties_even() as i32).to_le_bytes()),
            Self::I64 => each(values, bytes, |v| (v.round_ties_even() as i64).to_le_bytes()),
            _ => each(values, bytes, |v| [u8::from(v != 0.0)]),
        }
    }

    /// The value that storing `value` in this type leaves.
    pub fn round(self, value: f64) -> f64 {
        let (mut bytes, mut rounded) = ([0; 8], [0.0]);
        self.encode(&[value], &mut bytes);
        self.decode(&bytes, &mut rounded);
        rounded[0]
    }
}

impl FromStr for DType {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let lower = text.trim().to_lowercase();
        if let Some(found) = Self::ALL.iter().find(|t| t.spellings().contains(&lower.as_str())) {
            return Ok(*found);
        }
        let names = |keep: fn(&Self) -> bool| {
            Self::ALL.into_iter().filter(keep).map(Self::name).collect::<Vec<_>>().join(", ")
        };
        Err(match lower.as_str() {
            "fp8" | "f8" | "float8" => {
                format!("`{text}` names several types; choose one of {}", names(|t| t.is_f8()))
            }
            "tf32" => "`tf32` is a way to compute, not a type; use f32 with `compute: tf32`".into(),
            _ => format!("unknown type `{text}`; choose one of {}", names(|_| true)),
        })
    }
}

impl TryFrom<String> for DType {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<DType> for String {
    fn from(dtype: DType) -> Self {
        dtype.name().into()
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl JsonSchema for DType {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "DType".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        // JSON Schema's patterns have no flag for letter case.
        let any_case = |letter: char| match letter.is_ascii_alphabetic() {
            true => format!("[{letter}{}]", letter.to_ascii_uppercase()),
            false => letter.to_string(),
        };
        let spellings = Self::ALL.iter().flat_map(|dtype| dtype.spellings());
        let choices: Vec<String> = spellings.map(|s| s.chars().map(any_case).collect()).collect();
        json_schema!({
            "description": "An element type.",
            "anyOf": [
                {"type": "string", "enum": Self::ALL.map(Self::name)},
                {"type": "string", "pattern": format!("^({})$", choices.join("|"))},
            ],
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    #[test]
    fn other_spellings_are_read_and_a_bare_fp8_is_refused() {
        assert_eq!("FP16".parse(), Ok(DType::F16));
        assert_eq!("float32".parse(), Ok(DType::F32));
        assert!("fp8".parse::<DType>().unwrap_err().contains("f8e4m3, f8e5m2"));
    }

    #[test]
    fn integers_saturate_and_ties_go_to_even() {
        assert_eq!(
            [300.0, -300.0, 2.5, 3.5].map(|v| DType::I8.round(v)),
            [127.0, -128.0, 2.0, 4.0]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(16), ..Default::default() })]
        #[test]
        fn rounding_stays_within_the_stated_precision(fraction in -1.0..1.0f64, exponent in -30..8) {
            let value = f64::from(libm::ldexp(fraction, exponent) as f32);
            for dtype in DType::ALL.into_iter().filter(|dtype| dtype.is_float()) {
                let rounded = dtype.round(value);
                let bound = (dtype.roundoff() * value.abs()).max(dtype.smallest() / 2.0);
                prop_assert!((rounded - value).abs() <= bound, "{dtype}: {rounded}");
                prop_assert_eq!(dtype.round(rounded), rounded);
            }
        }
    }
}
