//! Durations, memory sizes and shares: numbers that carry a unit.

use std::fmt;
use std::time::Duration;

use schemars::JsonSchema;
use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer};

use super::lazy::Either;
use super::literal;

/// A time with its unit: ns, us, ms, s, min or h.
#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "Quantity")]
#[schemars(with = "String", rename = "Duration")]
pub struct DurationSpec(pub Duration);

/// An amount of memory with its unit: B, KiB, MiB, GiB, or kB, MB, GB for powers of ten.
#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "Quantity")]
#[schemars(with = "Either<String, u64>", rename = "Size")]
pub struct SizeSpec(pub usize);

/// A fraction such as 0.01, or a percentage such as 1%.
#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "Quantity")]
#[schemars(with = "f64", rename = "Share")]
pub struct ShareSpec(pub f64);

/// A duration, or a whole number of passes.
#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "Quantity")]
#[schemars(with = "Either<String, u64>", rename = "Warmup")]
pub enum WarmupSpec {
    Passes(usize),
    Time(Duration),
}

/// A number that is not negative, with its unit in lower case.
struct Quantity(f64, String);

/// The number and the unit of a text such as `250ms` or `32 MiB`.
pub fn split(text: &str) -> Option<(f64, &str)> {
    let text = text.trim();
    let digits = text.trim_end_matches(|last: char| last.is_alphabetic() || last == '%');
    let number = literal::parse(digits).filter(|value| value.is_number())?;
    Some((f64::try_from(number).ok()?, &text[digits.len()..]))
}

impl<'de> Deserialize<'de> for Quantity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Parts;

        impl Visitor<'_> for Parts {
            type Value = Quantity;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a number with its unit, such as 250ms or 32MiB")
            }

            fn visit_i64<E: de::Error>(self, number: i64) -> Result<Quantity, E> {
                self.visit_f64(number as f64)
            }

            fn visit_f64<E: de::Error>(self, number: f64) -> Result<Quantity, E> {
                Ok(Quantity(number, String::new()))
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Quantity, E> {
                let unreadable = || E::invalid_value(de::Unexpected::Str(text), &self);
                let (number, unit) = split(text).ok_or_else(unreadable)?;
                Ok(Quantity(number, unit.to_lowercase()))
            }
        }

        match deserializer.deserialize_newtype_struct("Quantity", Parts)? {
            quantity if quantity.0 >= 0.0 && quantity.0.is_finite() => Ok(quantity),
            Quantity(number, _) => {
                Err(de::Error::custom(format!("{number} is out of range; it must be 0 or more")))
            }
        }
    }
}

impl TryFrom<Quantity> for DurationSpec {
    type Error = String;

    fn try_from(Quantity(number, unit): Quantity) -> Result<Self, String> {
        let seconds = match unit.as_str() {
            "ns" => 1e-9,
            "us" | "µs" | "μs" => 1e-6,
            "ms" => 1e-3,
            "s" | "sec" => 1.0,
            "m" | "min" => 60.0,
            "h" => 3600.0,
            "" if number == 0.0 => 0.0,
            "" => return Err(format!("a duration needs a unit; write {number}s or {number}ms")),
            _ => return Err(format!("unknown unit `{unit}`; choose one of ns, us, ms, s, min, h")),
        };
        // Longer times would overflow the deadlines that are made from them.
        match number * seconds {
            ..=1e9 => Ok(Self(Duration::from_secs_f64(number * seconds))),
            _ => Err("this duration is longer than 30 years; shorten it".into()),
        }
    }
}

impl TryFrom<Quantity> for SizeSpec {
    type Error = String;

    fn try_from(Quantity(number, unit): Quantity) -> Result<Self, String> {
        let bytes: u64 = match unit.as_str() {
            "b" => 1,
            "kib" => 1 << 10,
            "mib" => 1 << 20,
            "gib" => 1 << 30,
            "kb" => 1_000,
            "mb" => 1_000_000,
            "gb" => 1_000_000_000,
            "" if number == 0.0 => 0,
            "" => return Err(format!("a size needs a unit; write {number}B or {number}MiB")),
            _ => return Err(format!("unknown unit `{unit}`; choose one of B, KiB, MiB, GiB")),
        };
        let bytes = literal::whole((number * bytes as f64).round());
        Ok(Self(bytes.ok_or("this size is past any memory; make it smaller")? as usize))
    }
}

impl TryFrom<Quantity> for ShareSpec {
    type Error = String;

    fn try_from(Quantity(number, unit): Quantity) -> Result<Self, String> {
        match unit.as_str() {
            "%" => Ok(Self(number / 100.0)),
            "" if number < 1.0 => Ok(Self(number)),
            _ => Err(format!("`{number}{unit}` is no share; write {number}%, or a number below 1")),
        }
    }
}

impl TryFrom<Quantity> for WarmupSpec {
    type Error = String;

    fn try_from(quantity: Quantity) -> Result<Self, String> {
        match literal::whole(quantity.0) {
            Some(passes) if quantity.1.is_empty() => Ok(Self::Passes(passes as usize)),
            _ => DurationSpec::try_from(quantity).map(|time| Self::Time(time.0)),
        }
    }
}

/// Reads a duration from the command line.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let (number, unit) = split(text)
        .filter(|(number, _)| *number > 0.0)
        .ok_or("write a time above zero with its unit, such as 60s or 500ms")?;
    DurationSpec::try_from(Quantity(number, unit.to_lowercase())).map(|duration| duration.0)
}
