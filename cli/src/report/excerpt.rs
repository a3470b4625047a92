//! The part of a line that a report quotes: the field at fault, and not the password beside it.

use std::ops::Range;

use super::diagnostic::Diagnostic;

/// A longer line, such as a whole file of minified JSON, is named but not shown.
const LINE_BYTES: usize = 200;

pub(super) struct Excerpt {
    pub text: String,
    pub marked: Range<usize>,
}

impl Excerpt {
    pub fn of(Diagnostic { source, span, finding, .. }: &Diagnostic<'_>) -> Option<Self> {
        let line = Some(source.whole_line(span.start)).filter(|line| line.len() <= LINE_BYTES)?;
        let (before, field) = (&source.text[line.start..span.start], &source.text[span.start..span.end.min(line.end)]);
        // Blanks keep the field in its column.
        let is_indentation = before.chars().all(|c| c.is_whitespace() || c == '-');
        let before = if is_indentation { before.to_owned() } else { " ".repeat(before.chars().count()) };
        // In Go the span is the one write, whose value may be between braces.
        let field = if finding.exhibit.is_some() { field.to_owned() } else { without_neighbours(field) };
        (!field.is_empty()).then(|| Self { marked: before.len()..before.len() + field.len(), text: before + &field })
    }
}

/// A span may be a whole object, or a line of a template or a patch, with other fields and a comment in it.
fn without_neighbours(field: &str) -> String {
    let field = field.split(" #").next().unwrap_or_default().trim_end();
    let bracket = field.find(['{', '[']).filter(|at| field[*at..].contains([':', '=']));
    bracket.map_or_else(|| field.to_owned(), |at| format!("{}...", &field[..=at]))
}
