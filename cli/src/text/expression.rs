//! Regular expressions that are written in our own source.

use regex::Regex;

pub(crate) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}
