//! Values as text that reads back the same.

use clusterfit_policy::text::{Quoted, Yaml, is_invisible};
use serde_json::Value;

/// On one line, as both JSON and YAML.
pub fn flow(value: &Value) -> String {
    match value {
        Value::String(text) => Quoted(text).to_string(),
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(flow)).join(", ")),
        Value::Object(members) => {
            format!("{{{}}}", Vec::from_iter(members.iter().map(|(key, member)| flow_entry(key, member))).join(", "))
        }
        _ => value.to_string(),
    }
}

pub fn flow_entry(key: &str, value: &Value) -> String {
    format!("{}: {}", Quoted(key), flow(value))
}

/// `new_line` is a line end, and the indentation that leads back to the column where the value starts.
pub fn block(value: &Value, new_line: &str) -> String {
    match value {
        Value::String(text) if has_lines(text) => {
            text.lines().fold("|".to_owned(), |literal, line| literal + new_line + line)
        }
        Value::String(text) => Yaml(text).to_string(),
        Value::Array(items) if !items.is_empty() => {
            Vec::from_iter(items.iter().map(|item| block_item(item, new_line))).join(new_line)
        }
        Value::Object(members) if !members.is_empty() => {
            Vec::from_iter(members.iter().map(|(key, member)| block_entry(key, member, new_line))).join(new_line)
        }
        _ => flow(value),
    }
}

pub fn block_item(value: &Value, new_line: &str) -> String {
    format!("- {}", block(value, &format!("{new_line}  ")))
}

pub fn block_entry(key: &str, value: &Value, new_line: &str) -> String {
    // YAML looks only that far for a key's colon, unless a question mark announces the key.
    const PLAIN_KEY_BYTES: usize = 1000;
    let (key, deeper) = (Yaml(key).to_string(), format!("{new_line}  "));
    let key = if key.len() > PLAIN_KEY_BYTES { format!("? {key}{new_line}") } else { key };
    match value {
        Value::Array(items) if !items.is_empty() => format!("{key}:{new_line}{}", block(value, new_line)),
        Value::Object(members) if !members.is_empty() => format!("{key}:{deeper}{}", block(value, &deeper)),
        _ => format!("{key}: {}", block(value, &deeper)),
    }
}

/// Whether the value holds text that is readable only in block style.
pub fn needs_block(value: &Value) -> bool {
    match value {
        Value::String(text) => has_lines(text),
        Value::Array(items) => items.iter().any(needs_block),
        Value::Object(members) => members.values().any(needs_block),
        _ => false,
    }
}

/// Whether the text is whole lines that a literal block holds without indicators.
fn has_lines(text: &str) -> bool {
    let is_plain = |line: &str| !line.trim().is_empty() && !line.contains(is_invisible);
    !text.starts_with(' ') && text.strip_suffix('\n').is_some_and(|lines| lines.split('\n').all(is_plain))
}
