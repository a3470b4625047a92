//! Cuts a file into documents where kubectl does, which is before any YAML is parsed.

use std::ops::Range;

use anyhow::Result;
use serde::de::IgnoredAny;

use super::piece::{Piece, Syntax};
use super::trivia::{BYTE_ORDER_MARK, holds_nothing};
use crate::text::source::Source;

const SEPARATOR: &str = "---";

/// The JSON values that the file starts with, then its YAML documents. Empty ones are left out.
pub fn split(source: &Source) -> Result<Vec<Piece>> {
    let text = &source.text;
    let mut pieces = json_values(text);
    let mut start = pieces.last().map_or(0, |last| after_blank_rest_of_line(text, last.span.end));
    let mut keep = |span| pieces.extend(yaml_piece(text, span));
    let mut at = start;
    let first = start;
    for next_line in memchr::memchr_iter(b'\n', &text.as_bytes()[first..]).map(|at| first + at + 1).chain([text.len()])
    {
        let line = &text[at..next_line];
        match line.strip_prefix(SEPARATOR) {
            // With nothing before it, kubectl leaves the line to the YAML parser.
            Some(rest) if is_comment_or_blank(rest) && at == start => {}
            Some(rest) if is_comment_or_blank(rest) => keep(std::mem::replace(&mut start, next_line)..at),
            // kubectl refuses `--- {a: 1}`, but Helm and kustomize read it.
            Some(rest) if rest.starts_with([' ', '\t', '\r']) => keep(std::mem::replace(&mut start, at)..at),
            Some(_) => {
                let problem = "a line that starts with --- ends a document, and only a comment may follow on it";
                return Err(source.error(at, problem));
            }
            // Files joined with `cat` keep their byte-order marks.
            None if line.strip_prefix(BYTE_ORDER_MARK).is_some_and(|rest| rest.trim_end() == SEPARATOR) => {
                keep(std::mem::replace(&mut start, next_line)..at)
            }
            None => {}
        }
        at = next_line;
    }
    keep(start..text.len());
    Ok(pieces)
}

fn after_blank_rest_of_line(text: &str, at: usize) -> usize {
    let rest = text[at..].trim_start_matches(|c: char| c.is_whitespace() && c != '\n');
    text.len() - rest.strip_prefix('\n').unwrap_or(rest).len()
}

fn is_comment_or_blank(text: &str) -> bool {
    text.trim_start().chars().next().is_none_or(|first| first == '#')
}

fn json_values(text: &str) -> Vec<Piece> {
    let mut pieces: Vec<Piece> = Vec::new();
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    loop {
        let start = pieces.last().map_or(0, |last| last.span.end);
        if !text[start..].trim_start().starts_with(['{', '[']) || !matches!(values.next(), Some(Ok(_))) {
            return pieces;
        }
        pieces.push(Piece { span: start..values.byte_offset(), syntax: Syntax::Json });
    }
}

fn yaml_piece(text: &str, mut span: Range<usize>) -> Option<Piece> {
    if let Some((before, _)) = text[span.clone()].split_once(BYTE_ORDER_MARK)
        && holds_nothing(before)
        && (before.is_empty() || before.ends_with('\n'))
    {
        span.start += before.len() + BYTE_ORDER_MARK.len_utf8();
    }
    (!holds_nothing(&text[span.clone()])).then_some(Piece { span, syntax: Syntax::Yaml })
}
