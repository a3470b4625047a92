//! Names the likely cause of YAML that cannot be parsed.

use std::ops::Range;

use anyhow::{Error, Result};

use super::trivia::{BYTE_ORDER_MARK, LINE_BREAKS};
use crate::text::source::Source;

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
        let hint = likely_cause(&text[line]).or_else(|| likely_cause(&text[previous]));
        source.error(
            at,
            format!("this is not valid YAML: {problem}{}", hint.map(|hint| format!("; {hint}")).unwrap_or_default()),
        )
    }
}

/// What copying from a web page, or the habits of another format, leave on a line.
fn likely_cause(line: &str) -> Option<&'static str> {
    let content = line.trim_start();
    match line {
        _ if line[..line.len() - content.len()].contains('\t') => Some("indent it with spaces, not tabs"),
        _ if line.contains('\u{a0}') => Some("replace the no-break spaces (U+00A0) here with ordinary ones"),
        _ if content.starts_with("```") => Some("remove the Markdown fences (```)"),
        _ if content.starts_with("//") || content.starts_with("/*") => {
            Some("JSON has no comments, and YAML's start with #")
        }
        _ if ["<<<<<<<", "=======", ">>>>>>>"].iter().any(|mark| line.starts_with(mark)) => {
            Some("resolve the merge conflict")
        }
        _ => None,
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
