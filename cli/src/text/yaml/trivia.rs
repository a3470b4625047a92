//! What stands between values: line breaks, blanks, comments, anchors and tags.

use std::ops::Range;

use super::node::{Data, Node};

/// Kubernetes reads YAML 1.1, where each of these ends a line, and so a comment.
pub const LINE_BREAKS: [char; 5] = ['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'];
pub const BLANKS: [char; 2] = [' ', '\t'];
pub(super) const BYTE_ORDER_MARK: char = '\u{feff}';

pub fn is_space(c: char) -> bool {
    BLANKS.contains(&c) || LINE_BREAKS.contains(&c)
}

/// Where the line that holds this byte ends, before its line break.
pub fn line_end(text: &str, at: usize) -> usize {
    text[at..].find(LINE_BREAKS).map_or(text.len(), |length| at + length)
}

/// The first byte from here on that is not space or part of a comment.
pub fn skip_comments(text: &str, mut at: usize) -> usize {
    loop {
        at = text.len() - text[at..].trim_start_matches(is_space).len();
        if !text[at..].starts_with('#') {
            return at;
        }
        at = line_end(text, at);
    }
}

/// The same, and past any anchor and tag.
pub fn skip_properties(text: &str, mut at: usize) -> usize {
    loop {
        at = skip_comments(text, at);
        if !text[at..].starts_with(['&', '!']) {
            return at;
        }
        at = text[at..].find(is_space).map_or(text.len(), |length| at + length);
    }
}

/// Whether there are only comments, directives and the marks that start and end a document.
pub(super) fn holds_nothing(text: &str) -> bool {
    text.split(LINE_BREAKS).all(|line| {
        let is_whole_mark = |rest: &&str| rest.is_empty() || rest.starts_with(BLANKS);
        let after_mark = line.strip_prefix("---").or(line.strip_prefix("...")).filter(is_whole_mark);
        let first = after_mark.unwrap_or(line).trim_start_matches(BLANKS).chars().next();
        first.is_none_or(|first| first == '#') || line.starts_with("%YAML ")
    })
}

/// The comments in a span, given the keys and scalars in it, in which `#` is text.
pub fn comments<'t>(text: &'t str, span: Range<usize>, scalars: &[Range<usize>]) -> Vec<&'t str> {
    let (mut found, mut at) = (Vec::new(), span.start);
    for scalar in scalars.iter().chain([&(span.end..span.end)]) {
        // The line that opens a block scalar may end in a comment.
        let is_block = !scalar.is_empty() && text[scalar.start..].starts_with(['|', '>']);
        let gap_end = if is_block { line_end(text, scalar.start) } else { scalar.start };
        let lines = text.get(at..gap_end).unwrap_or_default().split(LINE_BREAKS);
        found.extend(lines.filter_map(|line| Some(&line[line.find('#')?..])));
        at = at.max(scalar.end);
    }
    found
}

/// Where the keys and scalars of a value are written, in order.
pub fn scalars_in(node: &Node, found: &mut Vec<Range<usize>>) {
    match &node.data {
        Data::Anchored(inner) => scalars_in(inner, found),
        Data::List(_, items) => items.iter().for_each(|item| scalars_in(item, found)),
        Data::Map(_, entries) => entries.iter().for_each(|entry| {
            found.push(entry.key_span.clone());
            scalars_in(&entry.value, found);
        }),
        _ => found.push(node.span.clone()),
    }
}
