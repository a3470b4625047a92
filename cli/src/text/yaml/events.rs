//! The events of one YAML document, from libyaml. kubectl's parser is a port of the same library.

use std::borrow::Cow;
use std::io::{Chain, Read};
use std::ops::Range;

use anyhow::Result;
use libyaml_safer::{Encoding, EventData, Mark, Parser, ScalarStyle};

use super::syntax_error::{SyntaxError, refuse_stray_mark};
use super::trivia::{BLANKS, is_space};
use crate::text::source::Source;

// Noncharacters, which Unicode sets aside for such uses.
const COLON: char = '\u{fdd0}';
const BANG: char = '\u{fdd1}';

/// A document with a stand-in for each character that libyaml would treat otherwise than kubectl does.
pub(super) struct Masked<'s> {
    source: &'s Source,
    span: Range<usize>,
    text: Cow<'s, str>,
    /// Where the stand-ins are in `text`.
    stand_ins: Vec<usize>,
}

impl<'s> Masked<'s> {
    pub fn new(source: &'s Source, span: Range<usize>) -> Result<Self> {
        refuse_stray_mark(source, span.clone())?;
        let original = &source.text[span.clone()];
        let (mut text, mut stand_ins, mut done) = (String::new(), Vec::new(), 0);
        for at in memchr::memchr2_iter(b':', b'!', original.as_bytes()) {
            if let Some(stand_in) = stand_in(&original[..at], &original[at..]) {
                text.push_str(&original[done..at]);
                stand_ins.push(text.len());
                text.push(stand_in);
                done = at + 1;
            }
        }
        let text = if stand_ins.is_empty() { original.into() } else { (text + &original[done..]).into() };
        Ok(Self { source, span, text, stand_ins })
    }

    pub fn events(&self) -> Events<'_> {
        // kubectl ends the last line too.
        let last_break: &[u8] = if self.text.ends_with('\n') { b"" } else { b"\n" };
        let mut parser = Parser::new();
        parser.set_encoding(Encoding::Utf8);
        parser.set_input(self.text.as_bytes().chain(last_break));
        Events { masked: self, parser }
    }

    fn offset(&self, mark: Mark) -> usize {
        let index = mark.index as usize;
        let added = self.stand_ins.partition_point(|at| *at < index) * (COLON.len_utf8() - 1);
        (self.span.start + index - added).min(self.span.end)
    }
}

fn stand_in(before: &str, from_here: &str) -> Option<char> {
    match from_here.as_bytes() {
        // To kubectl, the colon in `[a:, b]` is text. libyaml refuses it.
        [b':', b',' | b'[' | b']' | b'{' | b'}', ..] => {
            before.trim_end_matches(BLANKS).ends_with(|c| !is_space(c) && !"\"',[]{}".contains(c)).then_some(COLON)
        }
        // The library panics at a tag that runs into a comma, as in `[find, !, -name]`.
        [b'!', rest @ ..] => {
            let end = rest.iter().find(|byte| byte.is_ascii_whitespace() || b",!".contains(byte));
            (end == Some(&b',')).then_some(BANG)
        }
        _ => None,
    }
}

pub(super) struct Events<'m> {
    masked: &'m Masked<'m>,
    parser: Parser<Chain<&'m [u8], &'static [u8]>>,
}

pub(super) type Spanned = (EventData, Range<usize>);

impl Events<'_> {
    pub fn next(&mut self) -> Result<Spanned> {
        let masked @ Masked { source, span, .. } = self.masked;
        let mut event = self.parser.parse().map_err(|error| {
            let [at, context] = [error.problem_mark(), error.context_mark()].map(|mark| Some(masked.offset(mark?)));
            SyntaxError { problem: error.problem(), at, context }.explain(source, span.clone())
        })?;
        let span = masked.offset(event.start_mark)..masked.offset(event.end_mark);
        if let (EventData::Scalar { value, style, .. }, false) = (&mut event.data, masked.stand_ins.is_empty()) {
            if *style == ScalarStyle::Plain && value.starts_with(BANG) {
                return Err(
                    source.error(span.start, "YAML takes a word that starts with ! for a tag; put it in quotes")
                );
            }
            *value = value.replace(COLON, ":").replace(BANG, "!");
        }
        Ok((event.data, span))
    }
}
