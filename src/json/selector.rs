//! The part of JSONPath that locates pod templates: child steps and `[*]`.

use std::borrow::Cow;
use std::str::FromStr;

use super::error::ReadError;
use super::path::{Path, Step};
use super::reader::{Raw, Read, Reader, Shape};

const MAX_STEPS: usize = 32;

#[derive(Clone, Debug, PartialEq)]
enum Hop {
    Child(Cow<'static, str>),
    /// Every item of a list, or every member of an object.
    Each,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Selector(Vec<Hop>);

impl Selector {
    pub fn children(keys: &[&str]) -> Self {
        Self::default().then(keys)
    }

    /// As [`Self::children`], but the paths that it finds hold no copies of the keys.
    pub(crate) fn fixed(keys: &[&'static str]) -> Self {
        Self(keys.iter().map(|key| Hop::Child(Cow::Borrowed(key))).collect())
    }

    pub fn then(mut self, keys: &[&str]) -> Self {
        self.0.extend(keys.iter().map(|key| Hop::Child((*key).to_owned().into())));
        self
    }

    pub fn each(mut self) -> Self {
        self.0.push(Hop::Each);
        self
    }

    pub fn parent(mut self) -> Self {
        self.0.pop();
        self
    }

    /// Reads every value that the selector reaches, in one pass. Absent and null values are no match.
    pub fn select<'a, T: Read<'a>>(&self, root: Raw<'a>) -> Result<Vec<(Path, T)>, ReadError> {
        self.select_first(root, usize::MAX)
    }

    /// The same, but values after the first `most` are skipped.
    pub(crate) fn select_first<'a, T: Read<'a>>(
        &self,
        root: Raw<'a>,
        most: usize,
    ) -> Result<Vec<(Path, T)>, ReadError> {
        let mut search = Search { steps: Vec::new(), found: Vec::new(), most };
        search.descend(&mut root.reader(), &self.0)?;
        Ok(search.found)
    }
}

struct Search<T> {
    /// The way to the value that the reader is at.
    steps: Vec<Step>,
    found: Vec<(Path, T)>,
    most: usize,
}

impl<'a, T: Read<'a>> Search<T> {
    fn descend(&mut self, reader: &mut Reader<'a>, hops: &[Hop]) -> Result<(), ReadError> {
        if reader.null()? {
            return Ok(());
        }
        match hops {
            [] => T::read(reader).map(|value| self.found.push((self.steps.iter().cloned().collect(), value))),
            [Hop::Each, rest @ ..] if reader.shape()? != Shape::Object => {
                reader.array(|reader, index| self.enter(Step::Index(index), reader, rest))
            }
            [hop, rest @ ..] => reader.object(|reader, key| match hop {
                Hop::Child(wanted) if wanted != key => reader.skip(),
                Hop::Child(wanted) => self.enter(Step::Key(wanted.clone()), reader, rest),
                Hop::Each => self.enter(Step::Key(key.to_string().into()), reader, rest),
            }),
        }
    }

    fn enter(&mut self, step: Step, reader: &mut Reader<'a>, hops: &[Hop]) -> Result<(), ReadError> {
        if self.found.len() >= self.most {
            return reader.skip();
        }
        self.steps.push(step);
        self.descend(reader, hops)?;
        self.steps.pop();
        Ok(())
    }
}

impl FromStr for Selector {
    type Err = ReadError;

    fn from_str(text: &str) -> Result<Self, ReadError> {
        let invalid =
            || ReadError::new("must be a JSONPath of child and [*] steps, such as $.spec.workers[*].template");
        // kubectl users write `{.spec.template}`, and many leave out the root.
        let text = text.strip_prefix('{').and_then(|inner| inner.strip_suffix('}')).unwrap_or(text);
        let rooted = match text.strip_prefix('$') {
            Some(rest) => rest.to_owned(),
            None if text.starts_with(['.', '[']) => text.to_owned(),
            None => format!(".{text}"),
        };
        let mut rest = rooted.as_str();
        let mut hops = Vec::new();
        while !rest.is_empty() && hops.len() < MAX_STEPS {
            let (hop, tail) = first_hop(rest).ok_or_else(invalid)?;
            hops.push(hop);
            rest = tail;
        }
        if hops.is_empty() || !rest.is_empty() { Err(invalid()) } else { Ok(Self(hops)) }
    }
}

fn first_hop(text: &str) -> Option<(Hop, &str)> {
    if let Some(rest) = text.strip_prefix("[*]").or_else(|| text.strip_prefix(".*")) {
        return Some((Hop::Each, rest));
    }
    let quoted = |open, close| text.strip_prefix(open)?.split_once(close);
    let (key, rest) = quoted("['", "']").or_else(|| quoted("[\"", "\"]")).or_else(|| {
        let text = text.strip_prefix('.')?;
        let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '_');
        text.split_at_checked(end.unwrap_or(text.len()))
    })?;
    (!key.is_empty() && !key.contains(['\'', '"'])).then(|| (Hop::Child(key.to_owned().into()), rest))
}

impl<'a> Read<'a> for Selector {
    fn read(reader: &mut Reader<'a>) -> Result<Self, ReadError> {
        reader.string()?.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::Keys;

    fn paths(selector: &str, json: &str) -> Vec<String> {
        let root: Raw = Reader::document(json, Keys::SkipUnknown).unwrap();
        let found: Vec<(Path, Raw)> = selector.parse::<Selector>().unwrap().select(root).unwrap();
        found.iter().map(|(path, _)| path.to_string()).collect()
    }

    #[test]
    fn every_spelling_finds_the_same_values() {
        let json = r#"{"spec":{"jobs":[{"t":1},{},{"t":null},{"t":2}]}}"#;
        for selector in ["$.spec.jobs[*].t", "spec.jobs.*.t", "{.spec.jobs[*].t}", "$['spec'][\"jobs\"][*].t"] {
            assert_eq!(paths(selector, json), ["spec.jobs[0].t", "spec.jobs[3].t"], "{selector}");
        }
    }

    #[test]
    fn a_wildcard_covers_the_members_of_an_object() {
        assert_eq!(paths("$.a[*]", r#"{"a":{"Master":1,"x.y":2}}"#), ["a.Master", r#"a["x.y"]"#]);
    }

    #[test]
    fn other_jsonpath_is_refused() {
        for selector in ["", "$", "$..a", "$.a[0]", "$.a[?(@.b)]", "$.a.", "$.a b", "$['a','b']", "$a"] {
            assert!(selector.parse::<Selector>().is_err(), "{selector}");
        }
    }
}
