//! Keeps users' text from turning into syntax in a message, a shell command or YAML.

use std::fmt::{self, Display, Write};

/// The longest name that Kubernetes accepts. Longer text is cut in messages.
const SHOWN_BYTES: usize = 253;
const LISTED_ITEMS: usize = 8;

fn is_word(text: &str, also: &[u8]) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || also.contains(&byte))
}

/// Text for a message: on one line, bounded, and quoted unless it is a plain word.
pub struct Shown<'a>(pub &'a str);

impl Display for Shown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = if self.0.len() > SHOWN_BYTES { &clip(self.0, SHOWN_BYTES) } else { self.0 };
        if is_word(text, b"-_.:/@,*") { f.write_str(text) } else { Quoted(text).fmt(f) }
    }
}

/// A value that may be absent, for a message.
pub fn shown_or_unset(value: Option<&str>) -> String {
    value.map_or("unset".to_owned(), |value| Shown(value).to_string())
}

/// A double-quoted string that JSON and YAML read alike, with every invisible character escaped.
pub struct Quoted<'a>(pub &'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for c in self.0.chars() {
            match c {
                '"' | '\\' => write!(f, "\\{c}")?,
                _ if is_invisible(c) => write!(f, "\\u{:04x}", u32::from(c))?,
                _ => f.write_char(c)?,
            }
        }
        f.write_char('"')
    }
}

/// Controls, line separators and the marks that reorder text on a terminal.
pub fn is_invisible(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        || matches!(c, '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// A YAML scalar that reads back as exactly this string, in block and in flow style.
pub struct Yaml<'a>(pub &'a str);

impl Display for Yaml<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const KEYWORDS: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];
        let plain = self.0.starts_with(|c: char| c.is_ascii_alphabetic())
            && is_word(self.0, b"-_./")
            && !KEYWORDS.iter().any(|keyword| keyword.eq_ignore_ascii_case(self.0));
        if plain { f.write_str(self.0) } else { Quoted(self.0).fmt(f) }
    }
}

/// Whether a shell passes this on as one argument that no program takes for a flag.
pub fn is_shell_word(text: &str) -> bool {
    is_word(text, b"-_.:@") && !text.starts_with('-') && text.len() <= SHOWN_BYTES
}

/// At most `bytes` bytes of the text, ending in `...` if some was cut.
pub fn clip(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.to_owned();
    }
    let kept = text.get(..text.floor_char_boundary(bytes.saturating_sub(3))).unwrap_or_default();
    format!("{kept}...")
}

/// The first few items with commas between them, or `none`.
pub fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let mut items = items.into_iter();
    let listed: Vec<String> = items.by_ref().take(LISTED_ITEMS).map(|item| item.to_string()).collect();
    match items.count() {
        _ if listed.is_empty() => "none".to_owned(),
        0 => listed.join(", "),
        more => format!("{} and {more} more", listed.join(", ")),
    }
}

/// The items as in a sentence: `a, b and c`.
pub fn joined(items: &[String]) -> String {
    match items.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => items.concat(),
    }
}

/// The start of the text, in the characters that the name of any Kubernetes object may hold.
pub fn name_part(text: &str) -> String {
    let plain = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '-' };
    text.chars().take(40).map(plain).collect::<String>().trim_matches('-').to_owned()
}

/// Six hexadecimal digits that tell apart objects whose names would otherwise be equal.
pub(crate) fn name_suffix(identity: &str) -> String {
    format!("{:06x}", stable_hash(identity) >> 40)
}

/// Equality, or a prefix match if the pattern ends in `*`.
pub fn matches_prefix_pattern(pattern: &str, text: &str) -> bool {
    pattern.strip_suffix('*').map_or(pattern == text, |prefix| text.starts_with(prefix))
}

/// FNV-1a. Ranges and role names derive from it, so it must give the same value in every release.
pub fn stable_hash(text: &str) -> u64 {
    text.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shown_text_stays_on_one_line() {
        assert_eq!(Shown("web-1").to_string(), "web-1");
        assert_eq!(Shown("a\nb\u{202e}\"").to_string(), r#""a\u000ab\u202e\"""#);
        assert_eq!(Shown("").to_string(), r#""""#);
    }

    #[test]
    fn yaml_quotes_whatever_is_not_plainly_a_string() {
        for text in ["no", "1001", "*", "a: b", "a,b", "", "Null"] {
            assert_eq!(Yaml(text).to_string(), format!("\"{text}\""));
        }
        assert_eq!(Yaml("tenants/finalizers").to_string(), "tenants/finalizers");
    }

    #[test]
    fn clipping_respects_characters() {
        assert_eq!(clip("ééééé", 8), "éé...");
        assert_eq!(clip("short", 5), "short");
    }

    #[test]
    fn the_hash_is_fnv_1a() {
        assert_eq!(stable_hash("a"), 0xaf63_dc4c_8601_ec8c);
    }
}
