//! The type of a scalar. Kubernetes reads YAML 1.1, where `yes` is true and `0644` is octal.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Number;

use super::node::Data;

/// The error is a sentence.
pub(super) fn read(text: String, tag: Option<&str>, is_plain: bool) -> Result<Data, &'static str> {
    match tag.map(|tag| tag.strip_prefix("tag:yaml.org,2002:")) {
        None if is_plain => Ok(resolve(text)),
        Some(Some("int" | "bool" | "float" | "null")) => Ok(resolve(text)),
        Some(Some("binary")) => match STANDARD.decode(text.replace(['\r', '\n'], "")) {
            Ok(bytes) => Ok(Data::Text(String::from_utf8_lossy(&bytes).into())),
            Err(_) => Err("this !!binary value is not base64"),
        },
        _ => Ok(Data::Text(text.into())),
    }
}

pub(super) fn resolve(text: String) -> Data {
    match text.as_str() {
        "" | "~" | "null" | "Null" | "NULL" => Data::Null,
        "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "y" | "Y" => Data::Bool(true),
        "false" | "False" | "FALSE" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "n" | "N" => Data::Bool(false),
        _ => number(&text).map_or_else(|| Data::Text(text.into()), Data::Number),
    }
}

fn number(text: &str) -> Option<Number> {
    if !text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) {
        return None;
    }
    let plain = text.replace('_', "");
    let unsigned = plain.strip_prefix(['+', '-']).unwrap_or(&plain);
    let (radix, digits) = match unsigned.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (16, digits),
        Some(("0o" | "0O", digits)) => (8, digits),
        Some(("0b" | "0B", digits)) => (2, digits),
        _ if unsigned.starts_with('0') => (8, unsigned),
        _ => (10, unsigned),
    };
    if let (true, Ok(value)) = (digits.chars().all(|c| c.is_digit(radix)), i64::from_str_radix(digits, radix)) {
        return Some(if plain.starts_with('-') { -value } else { value }.into());
    }
    // Helm prints a large number from values.yaml as 1.00075e+09, which kubectl sends as an integer.
    let value: f64 = plain.parse().ok()?;
    if value.fract() == 0.0 && value.abs() < 1e18 { Some((value as i64).into()) } else { Number::from_f64(value) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_as_kubectl_reads_them() {
        let numbers = [
            ("0644", 420),
            ("0o644", 420),
            ("0x10", 16),
            ("-5", -5),
            ("1_000", 1000),
            ("0", 0),
            ("1.00075e+09", 1_000_750_000),
        ];
        for (text, value) in numbers {
            assert_eq!(number(text), Some(value.into()), "{text}");
        }
        for text in ["1.2.3", "100m", "-", "--5", "+inf", "1000/10", "12:30"] {
            assert_eq!(number(text), None, "{text}");
        }
    }
}
