//! A cursor over JSON text. Its errors name a field and never quote a value, which may be a secret.

use std::borrow::Cow;
use std::fmt::{self, Display};

use super::{Path, Raw, Read, Step, Text};

/// Twice what Kubewarden's host passes on, and far less than the stack holds.
const MAX_DEPTH: u32 = 256;

/// Boxed, so that results on the accepting path stay one word wide.
#[derive(Debug, PartialEq)]
pub struct ReadError(Box<(Path, String)>);

impl ReadError {
    #[cold]
    pub fn new(problem: impl Into<String>) -> Self {
        Self::at(Path::default(), problem)
    }

    #[cold]
    pub fn at(path: Path, problem: impl Into<String>) -> Self {
        Self(Box::new((path, problem.into())))
    }

    pub fn missing(key: &'static str) -> Self {
        Self::at(Path::of(&[key]), "is missing")
    }

    /// The same error, seen from an enclosing value.
    #[cold]
    pub fn under(mut self, parent: Path) -> Self {
        self.0.0 = parent.join(&self.0.0);
        self
    }

    pub fn path(&self) -> &Path {
        &self.0.0
    }

    pub fn problem(&self) -> &str {
        &self.0.1
    }

    #[cold]
    fn syntax() -> Self {
        Self::new("is not valid JSON")
    }
}

impl Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path().steps() {
            [] => write!(f, "the document {}", self.problem()),
            _ => write!(f, "{} {}", self.path(), self.problem()),
        }
    }
}

impl std::error::Error for ReadError {}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Object,
    Array,
    String,
    Number,
    Boolean,
    Null,
}

impl Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Object => "an object",
            Self::Array => "a list",
            Self::String => "a string",
            Self::Number => "a number",
            Self::Boolean => "true or false",
            Self::Null => "null",
        })
    }
}

/// What an unknown key means: a newer Kubernetes in an object, a typing error in settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keys {
    SkipUnknown,
    RefuseUnknown,
}

#[derive(Clone)]
pub struct Reader<'a> {
    text: &'a str,
    at: usize,
    keys: Keys,
}

type Result<T = ()> = std::result::Result<T, ReadError>;

impl<'a> Reader<'a> {
    pub fn new(text: &'a str, keys: Keys) -> Self {
        Self { text, at: 0, keys }
    }

    /// Reads a text that holds exactly one value.
    pub fn document<T: Read<'a>>(text: &'a str, keys: Keys) -> Result<T> {
        let mut reader = Self::new(text, keys);
        let value = T::read(&mut reader)?;
        match reader.peek() {
            None => Ok(value),
            Some(_) => Err(ReadError::syntax()),
        }
    }

    pub fn shape(&mut self) -> Result<Shape> {
        match self.peek() {
            Some(b'{') => Ok(Shape::Object),
            Some(b'[') => Ok(Shape::Array),
            Some(b'"') => Ok(Shape::String),
            Some(b'-' | b'0'..=b'9') => Ok(Shape::Number),
            Some(b't' | b'f') => Ok(Shape::Boolean),
            Some(b'n') => Ok(Shape::Null),
            _ => Err(ReadError::syntax()),
        }
    }

    /// The error for a next value that is not `wanted`.
    #[cold]
    pub fn unexpected(&mut self, wanted: impl Display) -> ReadError {
        match self.shape() {
            Ok(found) => ReadError::new(format!("must be {wanted}, but is {found}")),
            Err(error) => error,
        }
    }

    /// Calls `member` for each key; it must read or skip the value.
    pub fn object(&mut self, mut member: impl FnMut(&mut Self, &Text<'a>) -> Result) -> Result {
        let mut more = self.open(Shape::Object, b'{', b'}')?;
        while more {
            let key = self.key()?;
            member(self, &key).map_err(|error| error.under(Path::default().key(key.into_owned())))?;
            more = self.more(b'}')?;
        }
        Ok(())
    }

    /// Calls `item` for each index; it must read or skip the value.
    pub fn array(&mut self, mut item: impl FnMut(&mut Self, usize) -> Result) -> Result {
        let mut more = self.open(Shape::Array, b'[', b']')?;
        let mut index = 0usize;
        while more {
            item(self, index).map_err(|error| error.under(Path::from_iter([Step::Index(index)])))?;
            index = index.wrapping_add(1);
            more = self.more(b']')?;
        }
        Ok(())
    }

    /// Reads a member into `slot`. As in Kubernetes, `null` is the same as leaving it out.
    pub fn set<T: Read<'a>>(&mut self, slot: &mut T) -> Result {
        if !self.null()? {
            *slot = T::read(self)?;
        }
        Ok(())
    }

    /// Deals with the value of a key that is not among the `known` ones.
    pub fn unknown(&mut self, known: &[&str]) -> Result {
        match self.keys {
            Keys::SkipUnknown => self.skip(),
            Keys::RefuseUnknown => Err(ReadError::new(format!("is not a known key; accepted: {}", known.join(", ")))),
        }
    }

    /// Consumes the next value if it is `null`.
    pub fn null(&mut self) -> Result<bool> {
        if self.peek() == Some(b'n') { self.literal("null").map(|()| true) } else { Ok(false) }
    }

    pub fn boolean(&mut self) -> Result<bool> {
        match self.peek() {
            Some(b't') => self.literal("true").map(|()| true),
            Some(b'f') => self.literal("false").map(|()| false),
            _ => Err(self.unexpected(Shape::Boolean)),
        }
    }

    pub fn integer(&mut self) -> Result<i64> {
        if self.shape()? != Shape::Number {
            return Err(self.unexpected("a whole number"));
        }
        let ((), number) = self.spanned(Self::skip_number)?;
        number.text().parse().map_err(|_| ReadError::new("must be a whole number that fits 64 bits"))
    }

    pub fn string(&mut self) -> Result<Text<'a>> {
        if self.peek() != Some(b'"') {
            return Err(self.unexpected(Shape::String));
        }
        let start = self.at;
        let text = if self.skip_string()? {
            self.text.get(start..self.at).and_then(|quoted| serde_json::from_str(quoted).ok()).map(Cow::Owned)
        } else {
            self.text.get(start.wrapping_add(1)..self.at.wrapping_sub(1)).map(Cow::Borrowed)
        };
        text.ok_or_else(|| ReadError::new("is not valid Unicode"))
    }

    /// Runs `read`, and also returns the text that it consumed.
    pub fn spanned<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<(T, Raw<'a>)> {
        self.peek();
        let start = self.at;
        let value = read(self)?;
        Ok((value, Raw::new(self.text.get(start..self.at).unwrap_or_default())))
    }

    pub fn skip(&mut self) -> Result {
        self.skip_nested(MAX_DEPTH)
    }

    fn skip_nested(&mut self, depth_left: u32) -> Result {
        let close = match self.peek() {
            Some(b'"') => return self.skip_string().map(drop),
            Some(b'{') => b'}',
            Some(b'[') => b']',
            Some(b't') => return self.literal("true"),
            Some(b'f') => return self.literal("false"),
            Some(b'n') => return self.literal("null"),
            _ => return self.skip_number(),
        };
        let Some(depth_left) = depth_left.checked_sub(1) else {
            return Err(ReadError::new(format!("is nested more than {MAX_DEPTH} levels deep")));
        };
        self.advance(1);
        let mut more = !self.eat(close);
        while more {
            if close == b'}' && !(self.peek() == Some(b'"') && self.skip_string().is_ok() && self.eat(b':')) {
                return Err(ReadError::syntax());
            }
            self.skip_nested(depth_left)?;
            more = self.more(close)?;
        }
        Ok(())
    }

    /// Moves past the string at the cursor, and tells whether it holds an escape.
    #[inline(always)]
    fn skip_string(&mut self) -> Result<bool> {
        let mut escaped = false;
        self.advance(1);
        loop {
            self.at = end_of_plain_run(self.text.as_bytes(), self.at);
            if self.eat_exactly(b'"') {
                return Ok(escaped);
            }
            self.skip_escape()?;
            escaped = true;
        }
    }

    fn skip_escape(&mut self) -> Result {
        match self.rest() {
            [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => self.advance(2),
            [b'\\', b'u', a, b, c, d, ..] if [a, b, c, d].iter().all(|digit| digit.is_ascii_hexdigit()) => {
                self.advance(6);
            }
            _ => return Err(ReadError::syntax()),
        }
        Ok(())
    }

    fn skip_number(&mut self) -> Result {
        self.eat_exactly(b'-');
        let mut valid = self.eat_exactly(b'0') || self.eat_digits();
        if self.eat_exactly(b'.') {
            valid &= self.eat_digits();
        }
        if self.eat_exactly(b'e') || self.eat_exactly(b'E') {
            let _signed = self.eat_exactly(b'+') || self.eat_exactly(b'-');
            valid &= self.eat_digits();
        }
        if valid { Ok(()) } else { Err(ReadError::syntax()) }
    }

    fn eat_digits(&mut self) -> bool {
        let digits = self.rest().iter().take_while(|byte| byte.is_ascii_digit()).count();
        self.advance(digits);
        digits > 0
    }

    fn literal(&mut self, word: &str) -> Result {
        if !self.rest().starts_with(word.as_bytes()) {
            return Err(ReadError::syntax());
        }
        self.advance(word.len());
        Ok(())
    }

    /// Enters an object or a list, and tells whether it holds anything.
    fn open(&mut self, shape: Shape, open: u8, close: u8) -> Result<bool> {
        if self.eat(open) { Ok(!self.eat(close)) } else { Err(self.unexpected(shape)) }
    }

    fn key(&mut self) -> Result<Text<'a>> {
        match self.string() {
            Ok(key) if self.eat(b':') => Ok(key),
            _ => Err(ReadError::syntax()),
        }
    }

    #[inline(always)]
    fn more(&mut self, close: u8) -> Result<bool> {
        let next = self.peek();
        self.advance(1);
        match next {
            Some(b',') => Ok(true),
            Some(byte) if byte == close => Ok(false),
            _ => Err(ReadError::syntax()),
        }
    }

    /// The next byte that is not white space.
    #[inline(always)]
    fn peek(&mut self) -> Option<u8> {
        match self.text.as_bytes().get(self.at) {
            Some(&byte) if byte > b' ' => Some(byte),
            _ => self.peek_after_space(),
        }
    }

    #[inline(never)]
    fn peek_after_space(&mut self) -> Option<u8> {
        self.advance(self.rest().iter().take_while(|byte| matches!(byte, b' ' | b'\n' | b'\r' | b'\t')).count());
        self.rest().first().copied()
    }

    #[inline(always)]
    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.advance(usize::from(found));
        found
    }

    #[inline(always)]
    fn eat_exactly(&mut self, byte: u8) -> bool {
        let found = self.text.as_bytes().get(self.at) == Some(&byte);
        self.advance(usize::from(found));
        found
    }

    fn rest(&self) -> &'a [u8] {
        self.text.as_bytes().get(self.at..).unwrap_or_default()
    }

    #[inline(always)]
    fn advance(&mut self, bytes: usize) {
        self.at = self.at.wrapping_add(bytes);
    }
}

/// The position of the next quote, backslash or control character. Strings are most of a request,
/// so this tests eight bytes at a time.
#[inline(always)]
fn end_of_plain_run(bytes: &[u8], mut at: usize) -> usize {
    const fn each(byte: u8) -> u64 {
        u64::from_ne_bytes([byte; 8])
    }
    while let Some(chunk) = bytes.get(at..).and_then(<[u8]>::first_chunk) {
        let word = u64::from_le_bytes(*chunk);
        // Flipping bit 1 moves the quote next to the controls, so one subtraction finds both.
        let quote_or_control = (word ^ each(2)).wrapping_sub(each(0x21));
        let backslash = (word ^ each(b'\\')).wrapping_sub(each(1));
        let stops = (quote_or_control | backslash) & !word & each(0x80);
        if stops != 0 {
            return at.wrapping_add((stops.trailing_zeros() / 8) as usize);
        }
        at = at.wrapping_add(8);
    }
    while bytes.get(at).is_some_and(|&byte| byte >= b' ' && byte != b'"' && byte != b'\\') {
        at = at.wrapping_add(1);
    }
    at
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read<'a, T: Read<'a>>(text: &'a str) -> std::result::Result<T, String> {
        Reader::document(text, Keys::SkipUnknown).map_err(|error| error.to_string())
    }

    #[test]
    fn accepts_exactly_what_serde_json_accepts() {
        let texts = [
            "{}",
            " [ ] ",
            "[1,]",
            "{\"a\":1,}",
            "{\"a\" 1}",
            "{1:1}",
            "01",
            "-",
            "-0.5e+3",
            "1.",
            "1e",
            "tru",
            "nul",
            "\"\\x\"",
            "\"\\u12g4\"",
            "\"a\nb\"",
            "\"open",
            "[[]",
            "[]]",
            "",
            "{\"a\":[{\"b\":null}]}",
            "1 2",
            "[1}",
        ];
        for text in texts {
            assert_eq!(read::<Raw>(text).is_ok(), serde_json::from_str::<serde_json::Value>(text).is_ok(), "{text}");
        }
    }

    #[test]
    fn every_character_survives_at_every_offset() {
        for c in (0..0x180).filter_map(char::from_u32).chain(['😀']) {
            for offset in 0..9 {
                let text = format!("{}{c}{}", "x".repeat(offset), "y".repeat(8));
                assert_eq!(read::<String>(&serde_json::to_string(&text).unwrap()), Ok(text));
            }
        }
    }

    #[test]
    fn errors_name_the_field_and_not_the_value() {
        assert_eq!(read::<Vec<i64>>(r#"[1,"secret"]"#).unwrap_err(), "[1] must be a whole number, but is a string");
        assert!(read::<i64>("9223372036854775808").unwrap_err().contains("64 bits"));
        assert!(read::<Raw>(&"[".repeat(100_000)).unwrap_err().contains("nested more than 256"));
    }
}
