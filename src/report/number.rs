//! Writes numbers for people.

use crate::record::Time;

/// Stands where a number has no meaning.
pub const NONE: &str = "–";

/// The least share that would round to a percentage of four digits.
const PAST_PERCENT: f64 = 9.995;

/// At least `digits` significant digits, with no exponent unless the value is extreme.
pub fn significant(value: f64, digits: usize) -> String {
    if !value.is_finite() {
        return NONE.into();
    }
    let scientific = format!("{value:.*e}", digits - 1);
    let exponent: i32 = scientific.rsplit('e').next().and_then(|e| e.parse().ok()).unwrap_or(0);
    match exponent {
        _ if value == 0.0 => "0".into(),
        -4..=8 => format!("{value:.*}", (digits as i32 - 1 - exponent).max(0) as usize),
        _ => scientific,
    }
}

/// The unit that suits a time, and how many microseconds it holds.
pub fn time_unit(microseconds: f64) -> (&'static str, f64) {
    match microseconds.abs() {
        999_950.0.. => ("s", 1e6),
        999.95.. => ("ms", 1e3),
        size if size >= 0.999_95 || size == 0.0 => ("µs", 1.0),
        _ => ("ns", 1e-3),
    }
}

pub fn duration(microseconds: f64) -> String {
    let (unit, size) = time_unit(microseconds);
    let digits = if unit == "ns" { 3 } else { 4 };
    format!("{} {unit}", significant(microseconds / size, digits))
}

/// The median, and the farther end of its interval as a share of it.
pub fn measured(time: &Time) -> String {
    let reach = time.ci95.map(|[low, high]| (high - time.median).max(time.median - low));
    match reach.map(|reach| reach / time.median).filter(|share| share.is_finite()) {
        Some(share) => format!("{} {:>5}", duration(time.median), margin(share)),
        None => duration(time.median),
    }
}

/// Never `±0.0%`, which no measurement earns.
pub fn margin(share: f64) -> String {
    if share >= PAST_PERCENT { ">999%".into() } else { format!("±{}", percent(share.max(0.001))) }
}

pub fn percent(share: f64) -> String {
    match share * 100.0 {
        value if !value.is_finite() => NONE.into(),
        value if value.abs() < 0.05 => "0.0%".into(),
        value if value.abs() < 9.95 => format!("{value:.1}%"),
        value => format!("{value:.0}%"),
    }
}

/// New ÷ old as a signed percentage, or past +999% as a factor.
pub fn change(factor: f64) -> String {
    if factor - 1.0 >= PAST_PERCENT {
        return ratio(factor);
    }
    let size = percent(factor - 1.0);
    if factor > 1.0 && size != "0.0%" { format!("+{size}") } else { size }
}

pub fn ratio(value: f64) -> String {
    match value {
        0.1..1.0 => format!("{value:.2}×"),
        ..0.1 => format!("{}×", significant(value, 2)),
        _ => format!("{}×", significant(value, 3)),
    }
}

pub fn error(relative: f64) -> String {
    match relative {
        0.0 => "0".into(),
        _ if relative < f64::MAX => format!("{relative:.1e}"),
        _ => NONE.into(),
    }
}

pub fn count(count: f64) -> String {
    scaled(count, 1000.0, ["", " k", " M", " G", " T", " P"])
}

/// Bytes that are moved, in powers of ten as rates are.
pub fn traffic(bytes: f64) -> String {
    scaled(bytes, 1000.0, [" B", " kB", " MB", " GB", " TB", " PB"])
}

/// Bytes that are held.
pub fn memory(bytes: f64) -> String {
    scaled(bytes, 1024.0, [" B", " KiB", " MiB", " GiB", " TiB", " PiB"])
}

/// Three digits and the unit that suits them.
fn scaled(count: f64, base: f64, units: [&str; 6]) -> String {
    let in_unit = |power: usize| count / base.powi(power as i32);
    match (0..units.len()).find(|power| in_unit(*power) < 999.5).unwrap_or(units.len() - 1) {
        0 => format!("{count:.0}{}", units[0]),
        power => format!("{}{}", significant(in_unit(power), 3), units[power]),
    }
}

pub fn geometric_mean(values: &[f64]) -> Option<f64> {
    let logarithms: f64 = values.iter().map(|value| value.ln()).sum();
    Some((logarithms / values.len() as f64).exp()).filter(|mean| mean.is_finite() && *mean > 0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_up_moves_to_the_next_unit() {
        let shown = [0.25, 9.9996, 999.94, 999.96, 2.5e6, 0.0, -1.5].map(duration);
        let expected =
            ["250 ns", "10.00 µs", "999.9 µs", "1.000 ms", "2.500 s", "0 µs", "-1.500 µs"];
        assert_eq!(shown, expected);
    }

    #[test]
    fn no_percentage_of_a_margin_or_a_change_has_four_digits() {
        assert_eq!([9.99, 10.0, 1e90].map(margin), ["±999%", ">999%", ">999%"]);
        assert_eq!([0.5, 10.99].map(change), ["-50%", "+999%"]);
        assert_eq!([11.0, 1822.0].map(change), ["11.0×", "1822×"]);
    }

    #[test]
    fn a_count_that_rounds_up_moves_to_the_next_unit() {
        let shown = [0.0, 999.0, 1000.0, 999_499.0, 999_500.0].map(count);
        assert_eq!(shown, ["0", "999", "1.00 k", "999 k", "1.00 M"]);
    }
}
