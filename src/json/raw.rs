//! A value that has been skipped but can still be read, compared or copied.

use std::collections::BTreeMap;

use super::{Keys, Read, ReadError, Reader, Text};

/// The text of one valid JSON value.
#[derive(Clone, Copy, Debug)]
pub struct Raw<'a>(&'a str);

impl<'a> Raw<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self(text)
    }

    pub fn text(self) -> &'a str {
        self.0
    }

    pub fn reader(self) -> Reader<'a> {
        Reader::new(self.0, Keys::SkipUnknown)
    }

    pub fn parse<T: Read<'a>>(self) -> Result<T, ReadError> {
        T::read(&mut self.reader())
    }

    pub fn is_empty_list(self) -> bool {
        self.0.strip_prefix('[').is_some_and(|rest| rest.trim_start() == "]")
    }

    /// The members of an object, less those that Kubernetes counts as absent. Other values have none.
    pub fn members(self) -> BTreeMap<Text<'a>, Raw<'a>> {
        let mut members = BTreeMap::new();
        let read = self.reader().object(|reader, key| {
            let value = Raw::read(reader)?;
            if value.0 != "null" && !value.is_empty_list() {
                members.insert(key.clone(), value);
            }
            Ok(())
        });
        read.map(|()| members).unwrap_or_default()
    }
}

impl Default for Raw<'_> {
    fn default() -> Self {
        Self("null")
    }
}

impl<'a> Read<'a> for Raw<'a> {
    fn read(reader: &mut Reader<'a>) -> Result<Self, ReadError> {
        reader.spanned(Reader::skip).map(|((), raw)| raw)
    }
}

/// Equal as JSON values. The API server writes equal values alike, so they never need the tree.
impl PartialEq for Raw<'_> {
    fn eq(&self, other: &Self) -> bool {
        let tree = |raw: &Self| serde_json::from_str::<serde_json::Value>(raw.0).ok();
        self.0 == other.0 || tree(self).is_some_and(|value| Some(value) == tree(other))
    }
}
