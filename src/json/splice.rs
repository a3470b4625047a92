//! Edits as data, and their application to JSON text. Untouched values are copied byte for byte.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Write};

use super::error::ReadError;
use super::path::{Path, Step};
use super::reader::{Raw, Read, Reader, Shape};
use crate::text::Quoted;

/// A value that an edit can write. It displays as JSON.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Bool(bool),
    Int(i64),
    Text(String),
    List(Vec<Value>),
    Map(Vec<(&'static str, Value)>),
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let comma = |position| if position == 0 { "" } else { "," };
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Int(value) => value.fmt(f),
            Self::Text(value) => Quoted(value).fmt(f),
            Self::List(items) => {
                f.write_char('[')?;
                items.iter().enumerate().try_for_each(|(at, item)| write!(f, "{}{item}", comma(at)))?;
                f.write_char(']')
            }
            Self::Map(members) => {
                f.write_char('{')?;
                members
                    .iter()
                    .enumerate()
                    .try_for_each(|(at, (key, value))| write!(f, "{}\"{key}\":{value}", comma(at)))?;
                f.write_char('}')
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    /// Writes the value, creating absent or null parent objects. An index past the end of a list appends to it.
    Set(Value),
    Remove,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    pub path: Path,
    pub change: Change,
}

impl Edit {
    pub fn set(path: Path, value: Value) -> Self {
        Self { path, change: Change::Set(value) }
    }

    pub fn remove(path: Path) -> Self {
        Self { path, change: Change::Remove }
    }
}

/// The edits at and below one value.
#[derive(Default)]
struct Plan<'e> {
    change: Option<&'e Change>,
    members: BTreeMap<&'e str, Plan<'e>>,
    items: BTreeMap<usize, Plan<'e>>,
}

/// Appends `original` to `out` with the edits applied. Indices refer to the original lists.
/// Of two edits to one path the later wins, and an edit hides those below it.
pub fn splice<'e>(
    original: Raw<'_>,
    edits: impl IntoIterator<Item = &'e Edit>,
    out: &mut String,
) -> Result<(), ReadError> {
    let mut root = Plan::default();
    for edit in edits {
        let leaf = edit.path.steps().iter().fold(&mut root, |plan, step| match step {
            Step::Key(key) => plan.members.entry(key).or_default(),
            Step::Index(index) => plan.items.entry(*index).or_default(),
        });
        leaf.change = Some(&edit.change);
    }
    out.reserve(original.text().len().saturating_add(1024));
    rewrite(&mut original.reader(), root, out)
}

impl Plan<'_> {
    /// Whether the plan writes something where the original has nothing.
    fn creates(&self) -> bool {
        match self.change {
            Some(change) => *change != Change::Remove,
            None => self.members.values().any(Plan::creates),
        }
    }
}

fn rewrite(reader: &mut Reader<'_>, mut plan: Plan<'_>, out: &mut String) -> Result<(), ReadError> {
    match reader.shape()? {
        Shape::Object if plan.change.is_none() => {
            out.push('{');
            reader.object(|reader, key| copy(reader, Some(key), plan.members.remove(key.as_ref()), out))?;
            finish_object(plan, out);
        }
        Shape::Array if plan.change.is_none() && !plan.creates() => {
            out.push('[');
            reader.array(|reader, index| copy(reader, None, plan.items.remove(&index), out))?;
            for appended in plan.items.into_values().filter(|item| matches!(item.change, Some(Change::Set(_)))) {
                begin_entry(None, out);
                create(appended, out);
            }
            out.push(']');
        }
        shape if plan.change.is_some() || (shape == Shape::Null && plan.creates()) => {
            reader.skip()?;
            create(plan, out);
        }
        _ if plan.creates() => return Err(reader.unexpected(Shape::Object)),
        _ => out.push_str(Raw::read(reader)?.text()),
    }
    Ok(())
}

fn copy(reader: &mut Reader<'_>, key: Option<&str>, plan: Option<Plan<'_>>, out: &mut String) -> Result<(), ReadError> {
    if plan.as_ref().is_some_and(|plan| plan.change == Some(&Change::Remove)) {
        return reader.skip();
    }
    begin_entry(key, out);
    match plan {
        Some(plan) => rewrite(reader, plan, out),
        None => Raw::read(reader).map(|value| out.push_str(value.text())),
    }
}

fn create(plan: Plan<'_>, out: &mut String) {
    if let Some(Change::Set(value)) = plan.change {
        out.push_str(&value.to_string());
    } else {
        out.push('{');
        finish_object(plan, out);
    }
}

/// Adds the members that the original lacks, and closes the object.
fn finish_object(plan: Plan<'_>, out: &mut String) {
    for (key, plan) in plan.members.into_iter().filter(|(_, plan)| plan.creates()) {
        begin_entry(Some(key), out);
        create(plan, out);
    }
    out.push('}');
}

fn begin_entry(key: Option<&str>, out: &mut String) {
    if !matches!(out.as_bytes().last(), Some(b'{' | b'[')) {
        out.push(',');
    }
    match key {
        Some(key) if key.bytes().all(|byte| byte.is_ascii_alphanumeric()) => out.extend(["\"", key, "\":"]),
        Some(key) => out.push_str(&format!("{}:", Quoted(key))),
        None => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::Keys;

    fn spliced(json: &str, edits: &[Edit]) -> String {
        let mut out = String::new();
        splice(Reader::document(json, Keys::SkipUnknown).unwrap(), edits, &mut out).unwrap();
        out
    }

    #[test]
    fn unknown_fields_and_number_spellings_survive() {
        let edit = Edit::remove(Path::of(&["a", "b"]));
        assert_eq!(
            spliced(r#"{"a":{"b":1,"new":1.50},"big":18446744073709551616,"e":"\u00e9"}"#, &[edit]),
            r#"{"a":{"new":1.50},"big":18446744073709551616,"e":"\u00e9"}"#
        );
    }

    #[test]
    fn a_set_creates_absent_and_null_parents_and_a_remove_does_not() {
        let set = [Edit::set(Path::of(&["a", "b/c"]), Value::Int(1))];
        assert_eq!(spliced("{}", &set), r#"{"a":{"b/c":1}}"#);
        assert_eq!(spliced(r#"{"a":null}"#, &set), r#"{"a":{"b/c":1}}"#);
        assert_eq!(spliced(r#"{"a":null}"#, &[Edit::remove(Path::of(&["a", "b"]))]), r#"{"a":null}"#);
    }

    #[test]
    fn a_set_past_the_end_of_a_list_appends() {
        let append = |index| [Edit::set(Path::of(&["l"]).index(index), Value::Int(7))];
        assert_eq!(spliced(r#"{"l":[1]}"#, &append(1)), r#"{"l":[1,7]}"#);
        assert_eq!(spliced(r#"{"l":[]}"#, &append(0)), r#"{"l":[7]}"#);
    }

    #[test]
    fn indices_refer_to_the_original_and_the_later_edit_wins() {
        let list = || Path::of(&["l"]);
        let edits = [
            Edit::remove(list().index(0)),
            Edit::remove(list().index(2)),
            Edit::remove(Path::of(&["x"])),
            Edit::set(Path::of(&["x"]), Value::Bool(true)),
        ];
        assert_eq!(spliced(r#"{"l":[0,1,2,3],"x":1}"#, &edits), r#"{"l":[1,3],"x":true}"#);
    }
}
