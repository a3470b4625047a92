//! A cursor over JSON text.

use std::borrow::Cow;
use std::fmt::{self, Display};

use super::error::ReadError;
use super::scan::{self, MAX_DEPTH};

/// A string of the request: borrowed, unless it held an escape.
pub type Text<'a> = Cow<'a, str>;

pub trait Read<'a>: Sized {
    /// A list keeps this many, and skips the rest. That is for types of which so many are refused anyway.
    const KEPT_IN_A_LIST: usize = usize::MAX;

    fn read(reader: &mut Reader<'a>) -> Result<Self>;
}

/// The text of one valid JSON value.
#[derive(Clone, Copy, Debug)]
pub struct Raw<'a>(&'a str);

impl<'a> Raw<'a> {
    pub fn text(self) -> &'a str {
        self.0
    }
}

impl Default for Raw<'_> {
    fn default() -> Self {
        Self("null")
    }
}

impl<'a> Read<'a> for Raw<'a> {
    fn read(reader: &mut Reader<'a>) -> Result<Self> {
        reader.spanned(Reader::skip).map(|((), raw)| raw)
    }
}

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
        reader.peek();
        if reader.at == text.len() { Ok(value) } else { Err(ReadError::syntax()) }
    }

    pub fn shape(&mut self) -> Result<Shape> {
        match self.peek() {
            b'{' => Ok(Shape::Object),
            b'[' => Ok(Shape::Array),
            b'"' => Ok(Shape::String),
            b'-' | b'0'..=b'9' => Ok(Shape::Number),
            b't' | b'f' => Ok(Shape::Boolean),
            b'n' => Ok(Shape::Null),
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
            member(self, &key).map_err(|error| error.in_member(&key))?;
            more = self.more(b'}')?;
        }
        Ok(())
    }

    /// Calls `item` for each index; it must read or skip the value.
    pub fn array(&mut self, mut item: impl FnMut(&mut Self, usize) -> Result) -> Result {
        let mut more = self.open(Shape::Array, b'[', b']')?;
        let mut index = 0usize;
        while more {
            item(self, index).map_err(|error| error.in_item(index))?;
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
    #[inline(always)]
    pub fn null(&mut self) -> Result<bool> {
        if self.peek() == b'n' { self.skip().map(|()| true) } else { Ok(false) }
    }

    pub fn boolean(&mut self) -> Result<bool> {
        match self.peek() {
            first @ (b't' | b'f') => self.skip().map(|()| first == b't'),
            _ => Err(self.unexpected(Shape::Boolean)),
        }
    }

    pub fn integer(&mut self) -> Result<i64> {
        if self.shape()? != Shape::Number {
            return Err(self.unexpected("a whole number"));
        }
        Raw::read(self)?.text().parse().map_err(|_| ReadError::new("must be a whole number that fits 64 bits"))
    }

    pub fn string(&mut self) -> Result<Text<'a>> {
        self.inline_string()
    }

    /// A member's key, and the colon after it.
    fn key(&mut self) -> Result<Text<'a>> {
        match self.inline_string() {
            Ok(key) if self.eat(b':') => Ok(key),
            _ => Err(ReadError::syntax()),
        }
    }

    #[inline(always)]
    fn inline_string(&mut self) -> Result<Text<'a>> {
        if self.peek() != b'"' {
            return Err(self.unexpected(Shape::String).wanting_text());
        }
        let (bytes, start) = (self.text.as_bytes(), self.at.wrapping_add(1));
        let end = scan::end_of_plain_run(bytes, start);
        match self.text.get(start..end) {
            Some(plain) if bytes.get(end) == Some(&b'"') => {
                self.at = end.wrapping_add(1);
                Ok(Cow::Borrowed(plain))
            }
            _ => self.escaped_string(),
        }
    }

    #[cold]
    fn escaped_string(&mut self) -> Result<Text<'a>> {
        serde_json::from_str(Raw::read(self)?.text())
            .map(Cow::Owned)
            .map_err(|_| ReadError::new("is not valid Unicode"))
    }

    /// Runs `read`, and also returns the text that it consumed.
    pub fn spanned<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<(T, Raw<'a>)> {
        self.peek();
        let start = self.at;
        let value = read(self)?;
        Ok((value, Raw(self.text.get(start..self.at).unwrap_or_default())))
    }

    pub fn skip(&mut self) -> Result {
        let invalid = || ReadError::new(format!("is not valid JSON, or is nested more than {MAX_DEPTH} levels deep"));
        self.at = scan::value(self.text.as_bytes(), self.at, MAX_DEPTH).ok_or_else(invalid)?.get();
        Ok(())
    }

    /// Enters an object or a list, and tells whether it holds anything.
    fn open(&mut self, shape: Shape, open: u8, close: u8) -> Result<bool> {
        if self.eat(open) { Ok(!self.eat(close)) } else { Err(self.unexpected(shape)) }
    }

    #[inline(never)]
    fn more(&mut self, close: u8) -> Result<bool> {
        match self.eat(b',') {
            more if more || self.eat(close) => Ok(more),
            _ => Err(ReadError::syntax()),
        }
    }

    /// Moves to the next byte that is not white space.
    #[inline(always)]
    fn peek(&mut self) -> u8 {
        let (byte, at) = scan::token(self.text.as_bytes(), self.at);
        self.at = at;
        byte
    }

    #[inline(always)]
    fn eat(&mut self, byte: u8) -> bool {
        // Adding the comparison itself to the position meets rust-lang/rust#158206.
        let is_next = self.peek() == byte;
        if is_next {
            self.at = self.at.wrapping_add(1);
        }
        is_next
    }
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
