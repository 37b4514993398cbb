//! Numbers and truth values, as YAML 1.2 spells them and as people do.

use minijinja::Value;

use super::expression::Text;
use super::tree::Node;

/// What YAML 1.2 takes an unquoted value for. `no`, `010` and `1_024` stay text.
pub fn plain(text: &str) -> Node {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Node::Null,
        "true" | "True" | "TRUE" => Node::Bool(true),
        "false" | "False" | "FALSE" => Node::Bool(false),
        ".nan" | ".NaN" | ".NAN" => Node::Float(f64::NAN),
        _ => plain_number(text).unwrap_or_else(|| Node::Text(Text::new(text))),
    }
}

fn plain_number(text: &str) -> Option<Node> {
    let sign = if text.starts_with('-') { -1 } else { 1 };
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        b".inf" | b".Inf" | b".INF" => return Some(Node::Float(f64::INFINITY * sign as f64)),
        [b'0', _, ..] if unsigned.bytes().all(|byte| byte.is_ascii_digit()) => return None,
        [b'0', b'x', ..] => (16, &unsigned[2..]),
        [b'0', b'o', ..] => (8, &unsigned[2..]),
        [b'0', b'b', ..] => (2, &unsigned[2..]),
        _ => (10, unsigned),
    };
    match i128::from_str_radix(digits, radix) {
        _ if digits.starts_with(['-', '+']) => None,
        Ok(size) => {
            Some(i64::try_from(sign * size).map_or(Node::Float((sign * size) as f64), Node::Int))
        }
        Err(_) => text.parse().ok().filter(|number: &f64| number.is_finite()).map(Node::Float),
    }
}

/// For a value that is text, quoted or not: `1_024`, `010`, `+5`, `1e-5`, `0x10`, `.inf` or `True`.
pub fn parse(text: &str) -> Option<Value> {
    let text = text.trim();
    let (sign, digits) = match text.strip_prefix(['-', '−']) {
        Some(digits) => (-1, digits),
        None => (1, text.strip_prefix('+').unwrap_or(text)),
    };
    if !digits.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
        let is = |word: &str| text.eq_ignore_ascii_case(word);
        return (is("true") || is("false")).then(|| Value::from(is("true")));
    }
    let digits = digits.replace('_', "").to_ascii_lowercase();
    let whole = match digits.strip_prefix("0x") {
        Some(hexadecimal) => i64::from_str_radix(hexadecimal, 16),
        None => digits.parse(),
    };
    match (whole, digits.as_str()) {
        (Ok(whole), _) => whole.checked_mul(sign).map(Value::from),
        (_, ".inf") => Some(Value::from(f64::INFINITY * sign as f64)),
        (_, ".nan") => Some(Value::from(f64::NAN)),
        _ => digits.parse::<f64>().ok().map(|number| Value::from(number * sign as f64)),
    }
}

/// The truth values of YAML 1.1, which are read only where one is expected.
pub fn old_truth(text: &str) -> Option<bool> {
    let is = |word: &str| text.eq_ignore_ascii_case(word);
    (is("yes") || is("on") || is("no") || is("off")).then(|| is("yes") || is("on"))
}

/// A float as an integer, if it certainly stands for one.
pub fn whole(number: f64) -> Option<i64> {
    (number.fract() == 0.0 && number.abs() <= (1u64 << 53) as f64).then_some(number as i64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_as_people_type_them() {
        for (text, number) in [("1_024", 1024), ("010", 10), (" +5", 5), ("-0x10", -16)] {
            assert_eq!(parse(text).unwrap().as_i64(), Some(number));
        }
        assert_eq!(parse("1E-5"), Some(Value::from(1e-5)));
        assert_eq!(parse("-.Inf"), Some(Value::from(f64::NEG_INFINITY)));
        assert_eq!(parse("FALSE"), Some(Value::from(false)));
    }

    #[test]
    fn an_unquoted_value_has_the_type_that_yaml_gives_it() {
        for (text, number) in [("0", 0), ("+5", 5), ("-0x10", -16), ("0o17", 15), ("0b11", 3)] {
            assert!(matches!(plain(text), Node::Int(read) if read == number), "{text}");
        }
        for (text, number) in
            [("1e3", 1e3), ("-.Inf", f64::NEG_INFINITY), ("10000000000000000000", 1e19)]
        {
            assert!(matches!(plain(text), Node::Float(read) if read == number), "{text}");
        }
        for text in ["y", "no", "010", "1_024", "inf", "nan", "1e999", "--1", "0x-1", "0x", "-"] {
            assert!(matches!(plain(text), Node::Text(_)), "{text}");
        }
    }

    #[test]
    fn names_and_expressions_are_not_numbers() {
        for text in ["inf", "nan", "3x3", "7b", "2 * 4", "1.2.3", "--1", ".", "", "n"] {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
