//! Reads and compares a value that has been skipped.

use std::collections::BTreeMap;

use super::error::ReadError;
use super::reader::{Keys, Raw, Read, Reader, Text};

impl<'a> Raw<'a> {
    pub fn reader(self) -> Reader<'a> {
        Reader::new(self.text(), Keys::SkipUnknown)
    }

    pub fn parse<T: Read<'a>>(self) -> Result<T, ReadError> {
        T::read(&mut self.reader())
    }

    pub fn is_empty_list(self) -> bool {
        self.text().strip_prefix('[').is_some_and(|rest| rest.trim_start() == "]")
    }

    /// The members of an object, less those that Kubernetes counts as absent. Other values have none.
    pub fn members(self) -> BTreeMap<Text<'a>, Raw<'a>> {
        // A map is built far faster from keys that are sorted already, as the API server's are.
        let mut members = Vec::new();
        let read = self.reader().object(|reader, key| {
            let value = Raw::read(reader)?;
            if value.text() != "null" && !value.is_empty_list() {
                members.push((key.clone(), value));
            }
            Ok(())
        });
        read.map(|()| BTreeMap::from_iter(members)).unwrap_or_default()
    }
}

/// Equal as JSON values. The API server writes equal values alike, so they never need the tree.
impl PartialEq for Raw<'_> {
    fn eq(&self, other: &Self) -> bool {
        let tree = |raw: &Self| serde_json::from_str::<serde_json::Value>(raw.text()).ok();
        self.text() == other.text() || tree(self).is_some_and(|value| Some(value) == tree(other))
    }
}
