//! Finds the positions of the values in JSON that is known to be valid.
//!
//! A YAML parser will not do: it refuses `\ud83d\ude00`, and takes U+0085 in a string for a line break.

use std::ops::Range;

use anyhow::Result;

use super::limits::{MAX_DEPTH, too_deep};
use super::node::{Data, Entry, Node, Style};
use super::scalar;
use crate::text::source::Source;

pub(super) fn document(source: &Source, span: Range<usize>) -> Result<Node> {
    Cursor { source, text: &source.text[..span.end], at: span.start }.value(0)
}

struct Cursor<'s> {
    source: &'s Source,
    text: &'s str,
    at: usize,
}

impl Cursor<'_> {
    fn skip_while(&mut self, is_skipped: impl Fn(u8) -> bool) -> Option<u8> {
        let bytes = self.text.as_bytes();
        self.at += bytes.iter().skip(self.at).take_while(|byte| is_skipped(**byte)).count();
        bytes.get(self.at).copied()
    }

    fn next_token(&mut self) -> Option<u8> {
        self.skip_while(|byte| byte.is_ascii_whitespace() || matches!(byte, b',' | b':'))
    }

    /// Steps over the closing bracket, if it comes next.
    fn is_closed(&mut self) -> bool {
        let next = self.next_token();
        self.at += usize::from(matches!(next, Some(b']' | b'}')));
        matches!(next, None | Some(b']' | b'}'))
    }

    fn value(&mut self, depth: usize) -> Result<Node> {
        let (first, start) = (self.next_token(), self.at);
        if depth > MAX_DEPTH {
            return Err(too_deep(self.source, start));
        }
        self.at += 1;
        let data = match first {
            Some(b'"') => Data::Text(self.string(start)?),
            Some(b'[') => {
                let mut items = Vec::new();
                while !self.is_closed() {
                    items.push(self.value(depth + 1)?);
                }
                Data::List(Style::Flow, items.into())
            }
            Some(b'{') => {
                let mut entries = Vec::new();
                while !self.is_closed() {
                    let key = self.value(depth + 1)?;
                    entries.push(Entry {
                        key_span: key.span,
                        key: Some(key.data.into_key()),
                        value: self.value(depth + 1)?,
                    });
                }
                Data::Map(Style::Flow, entries.into())
            }
            _ => {
                self.skip_while(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.'));
                scalar::resolve(self.text.get(start..self.at).unwrap_or_default().to_owned())
            }
        };
        Ok(Node { span: start..self.at, data })
    }

    fn string(&mut self, start: usize) -> Result<Box<str>> {
        while self.skip_while(|byte| !matches!(byte, b'"' | b'\\')) == Some(b'\\') {
            self.at += 2;
        }
        self.at += 1;
        let quoted = self.text.get(start..self.at).unwrap_or_default();
        serde_json::from_str(quoted)
            .map_err(|_| self.source.error(start, "this string has a \\u escape for half a character"))
    }
}
