//! Names the likely cause of YAML that cannot be parsed.

use std::ops::Range;

use anyhow::{Error, Result};

use super::trivia::{BYTE_ORDER_MARK, LINE_BREAKS};
use crate::source::Source;

pub const UNRENDERED: &str =
    "this is an unrendered template; render it first: helm template CHART | clusterfit check -";

/// As the parser reports it.
pub(super) struct SyntaxError {
    pub problem: &'static str,
    pub at: Option<usize>,
    /// Where the value that it was reading starts.
    pub context: Option<usize>,
}

impl SyntaxError {
    pub fn explain(self, source: &Source, document: Range<usize>) -> Error {
        let (text, problem) = (&source.text, self.problem);
        let is_unfinished = problem.contains("end of stream") || problem.contains("could not find expected");
        let is_forbidden = |c: char| c.is_control() && c != '\t' && !LINE_BREAKS.contains(&c);
        let forbidden = || document.start + text[document.clone()].find(is_forbidden).unwrap_or_default();
        let at = self
            .context
            .filter(|_| is_unfinished || self.at == Some(document.end))
            .or(self.at)
            .unwrap_or_else(forbidden);

        let line = source.whole_line(at);
        // A template's action breaks the line that it is on, or the one after it.
        let previous = source.whole_line(line.start.saturating_sub(1));
        if text[previous.clone()].trim_start().starts_with("{{") {
            return source.error(previous.start, UNRENDERED);
        }
        if text[line.clone()].contains("{{") {
            return source.error(at, UNRENDERED);
        }
        if text[document.clone()].starts_with("---#") && line.start <= source.whole_line(document.start).end {
            return source.error(document.start, "kubectl needs a space between --- and # here");
        }
        let indentation = text[line].split(|c: char| !c.is_whitespace()).next().unwrap_or_default();
        let hint = if indentation.contains('\t') {
            "; indent it with spaces, not tabs"
        } else if indentation.contains('\u{a0}') {
            "; it is indented with no-break spaces"
        } else {
            ""
        };
        source.error(at, format!("this is not valid YAML: {problem}{hint}"))
    }
}

/// kubectl takes a byte-order mark at the start of a line for part of a key, where libyaml skips it.
pub(super) fn refuse_stray_mark(source: &Source, document: Range<usize>) -> Result<()> {
    let text = &source.text[document.clone()];
    match text.match_indices(BYTE_ORDER_MARK).find(|(at, _)| *at == 0 || text[..*at].ends_with(LINE_BREAKS)) {
        Some((at, _)) => Err(source.error(
            document.start + at,
            "this line starts with a byte-order mark; if another file begins here, put a line of --- before it",
        )),
        None => Ok(()),
    }
}
