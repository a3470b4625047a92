//! The annotations of an object.

use std::sync::OnceLock;

use crate::json::{Raw, Read, ReadError, Reader, Text};

/// Every annotation, sorted by its key. Values are often the bulk of an object, so each is decoded only when it is read.
#[derive(Clone, Debug, Default)]
pub struct Annotations<'a>(Vec<Annotation<'a>>);

#[derive(Clone, Debug)]
struct Annotation<'a> {
    key: Text<'a>,
    written: Raw<'a>,
    decoded: OnceLock<String>,
}

impl Annotation<'_> {
    /// A YAML author's unquoted `false` counts as its text.
    fn value(&self) -> &str {
        self.decoded.get_or_init(|| {
            self.written.parse().map_or_else(|_| self.written.text().into(), Option::<String>::unwrap_or_default)
        })
    }
}

impl<'a> Annotations<'a> {
    fn starting_at(&self, key: &str) -> &[Annotation<'a>] {
        self.0.get(self.0.partition_point(|annotation| *annotation.key < *key)..).unwrap_or_default()
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.starting_at(key).first().filter(|annotation| annotation.key == key).map(Annotation::value)
    }

    /// The value, unless it is absent or empty.
    pub fn filled(&self, key: &str) -> Option<&str> {
        self.get(key).filter(|value| !value.is_empty())
    }

    pub fn has_prefix(&self, prefix: &str) -> bool {
        self.starting_at(prefix).first().is_some_and(|annotation| annotation.key.starts_with(prefix))
    }
}

impl<'a> Read<'a> for Annotations<'a> {
    fn read(reader: &mut Reader<'a>) -> Result<Self, ReadError> {
        let mut all = Vec::new();
        reader.object(|reader, key| {
            all.push(Annotation { key: key.clone(), written: Raw::read(reader)?, decoded: OnceLock::new() });
            Ok(())
        })?;
        // The API server sends them sorted. Otherwise the last of two equal keys must come first, since it counts.
        if !all.is_sorted_by(|a, b| a.key < b.key) {
            all.reverse();
            all.sort_by(|a, b| a.key.cmp(&b.key));
        }
        Ok(Self(all))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::Keys;

    #[test]
    fn any_annotation_can_be_read_and_the_last_of_two_counts() {
        let json = r#"{"z":"1","example.com/a":"x\ny","z":"2","n":null,"b":false}"#;
        let annotations: Annotations = Reader::document(json, Keys::SkipUnknown).unwrap();
        let values = ["example.com/a", "z", "n", "b", "example.com/"].map(|key| annotations.get(key));
        assert_eq!(values, [Some("x\ny"), Some("2"), Some(""), Some("false"), None]);
        assert!(annotations.has_prefix("example.com/") && !annotations.has_prefix("example.org/"));
    }
}
