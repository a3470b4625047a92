//! What a container has printed, with its pod's Secrets taken out.

use std::collections::BTreeSet;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use clusterfit_policy::text::{clip, is_invisible};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

pub const HIDDEN: &str = "[secret]";
/// A value that is shorter is hidden only where it is a whole word, or no line would be left to read.
const SHORT_BYTES: usize = 4;
/// A word of this length in a Secret that holds a whole file may be the password in it.
const WORD_BYTES: usize = 6;
const IN_URLS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const LINES_SHOWN: usize = 4;
const LINE_BYTES: usize = 300;
const SIGNS_OF_DENIAL: [&str; 16] = [
    "permission",
    "not permitted",
    "access denied",
    "accessdenied",
    "eacces",
    "eperm",
    "erofs",
    "read-only file",
    "not writable",
    "not writeable",
    "ownership",
    "as root",
    "be root",
    "not root",
    "non-root",
    "user id",
];

#[derive(Clone, Default)]
pub struct Log(Vec<String>);

impl Log {
    pub fn new(text: &str, secrets: &BTreeSet<Vec<u8>>) -> Self {
        let text = without(secrets, text);
        let lines = text.lines().map(|line| anstream::adapter::strip_str(line).to_string().replace(is_invisible, " "));
        // Again, since colours may have stood in the middle of a value.
        let text = without(secrets, &Vec::from_iter(lines).join("\n"));
        Self(text.lines().map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned).collect())
    }

    /// The lines that tell of something denied, and that the other log lacks.
    pub fn denials_beyond(&self, other: &Self) -> Vec<&str> {
        let is_denial = |line: &&str| {
            let line = line.to_lowercase();
            SIGNS_OF_DENIAL.iter().any(|sign| line.contains(sign))
        };
        self.beyond(other).filter(is_denial).collect()
    }

    /// The few lines that best say why this run has failed and the other has not.
    pub fn reasons_beyond(&self, other: &Self) -> Vec<String> {
        let mut lines = self.denials_beyond(other);
        if lines.is_empty() {
            lines = self.beyond(other).collect();
        }
        lines[lines.len().saturating_sub(LINES_SHOWN)..].iter().map(|line| clip(line, LINE_BYTES)).collect()
    }

    pub fn last_lines(&self) -> Vec<String> {
        self.0[self.0.len().saturating_sub(LINES_SHOWN)..].iter().map(|line| clip(line, LINE_BYTES)).collect()
    }

    /// Lines that differ only in their times and process IDs count as one.
    fn beyond(&self, other: &Self) -> impl Iterator<Item = &str> {
        let shape = |line: &str| line.replace(|c: char| c.is_ascii_digit(), "");
        let mut seen: BTreeSet<String> = other.0.iter().map(|line| shape(line)).collect();
        self.0.iter().map(String::as_str).filter(move |line| seen.insert(shape(line)))
    }
}

/// The text with each value hidden: whole, in its lines and words, and in the encodings in which programs print it.
pub fn without(secrets: &BTreeSet<Vec<u8>>, text: &str) -> String {
    let mut is_hidden = vec![false; text.len()];
    for form in BTreeSet::from_iter(secrets.iter().flat_map(|value| forms(value))) {
        for (start, _) in text.match_indices(&form) {
            let end = start + form.len();
            let is_in_a_word =
                text[..start].ends_with(char::is_alphanumeric) || text[end..].starts_with(char::is_alphanumeric);
            if form.len() >= SHORT_BYTES || !is_in_a_word {
                is_hidden[start..end].fill(true);
            }
        }
    }
    let mut shown = String::new();
    for (at, c) in text.char_indices() {
        match is_hidden[at] {
            false => shown.push(c),
            true if at == 0 || !is_hidden[at - 1] => shown += HIDDEN,
            true => {}
        }
    }
    shown
}

fn forms(value: &[u8]) -> Vec<String> {
    let text = String::from_utf8_lossy(value);
    let words = text.split(|c: char| c.is_whitespace() || "\"'=:,;@&?<>{}[]".contains(c));
    let parts = text.lines().map(str::trim).filter(|line| line.len() >= SHORT_BYTES);
    let parts = parts.chain(words.filter(|word| word.len() >= WORD_BYTES)).chain([text.trim()]);
    let quoted = serde_json::Value::from(text.trim()).to_string();
    let encoded = [
        STANDARD_NO_PAD.encode(value),
        // Only this much is the same whatever follows the value, such as the line break of `echo`.
        STANDARD_NO_PAD.encode(&value[..value.len() / 3 * 3]),
        URL_SAFE_NO_PAD.encode(value),
        percent_encode(value, IN_URLS).to_string(),
        quoted[1..quoted.len() - 1].to_owned(),
    ];
    parts.map(str::to_owned).chain(encoded).filter(|form| !form.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(secret: &str, text: &str) -> String {
        Log::new(text, &[secret.into()].into()).0.join("\n")
    }

    #[test]
    fn a_secret_is_hidden_in_each_form() {
        assert_eq!(shown("p\"w/1\n", r#"p"w/1 p\"w/1 p%22w%2F1%0A cCJ3LzEK"#), [HIDDEN; 4].join(" "));
        assert_eq!(shown("user: a\npassword: tulips\n", "login failed for tulips"), "login failed for [secret]");
        assert_eq!(shown("tulips", "tul\u{1b}[1mips"), HIDDEN);
        assert_eq!(shown("on", "on: no permission"), "[secret]: no permission");
        assert_eq!(shown("", "all is shown"), "all is shown");
    }

    #[test]
    fn the_reasons_are_the_denials_that_only_one_run_has() {
        let log = |text| Log::new(text, &BTreeSet::new());
        let plain = log("1 ulimit: Operation not permitted\nready");
        let restricted = log("2 ulimit: Operation not permitted\nopen /a: Permission denied\nbye");
        assert_eq!(restricted.reasons_beyond(&plain), ["open /a: Permission denied"]);
        assert_eq!(log("ready\nbye").reasons_beyond(&plain), ["bye"]);
    }
}
