//! What the engine's edits make of a document, as a value.

use std::collections::BTreeMap;

use clusterfit_policy::json::{Change, Edit, Keys, Path, ReadError, Reader, Step, splice};
use serde_json::{Map, Value};

pub(crate) fn to_json(value: &clusterfit_policy::Value) -> Value {
    serde_json::from_str(&value.to_string()).expect("the engine's values display as JSON")
}

/// Indices refer to the original lists, and the index after the last item appends. Of two edits to one path, the later
/// counts.
pub(crate) fn edited(mut document: Value, edits: &[Edit]) -> Value {
    let changes = BTreeMap::<&Path, &Change>::from_iter(edits.iter().map(|edit| (&edit.path, &edit.change)));
    for (path, change) in &changes {
        if let (Change::Set(value), Some(place)) = (change, make_place(&mut document, path)) {
            *place = to_json(value);
        }
    }
    for (path, _) in changes.iter().rev().filter(|(_, change)| ***change == Change::Remove) {
        match (document.pointer_mut(&path.ancestor(1).pointer()), path.steps().last()) {
            (Some(Value::Object(members)), Some(Step::Key(key))) => drop(members.shift_remove(key.as_ref())),
            (Some(Value::Array(items)), Some(Step::Index(index))) if *index < items.len() => drop(items.remove(*index)),
            _ => {}
        }
    }
    document
}

/// The value at this path, made null with its parents if it is absent. None where a scalar is in the way.
pub(crate) fn make_place<'v>(document: &'v mut Value, path: &Path) -> Option<&'v mut Value> {
    path.steps().iter().try_fold(document, make_child)
}

fn make_child<'v>(parent: &'v mut Value, step: &Step) -> Option<&'v mut Value> {
    if parent.is_null() {
        *parent = if matches!(step, Step::Key(_)) { Map::new().into() } else { Value::Array(Vec::new()) };
    }
    match (parent, step) {
        (Value::Object(members), Step::Key(key)) => Some(members.entry(key.as_ref()).or_insert(Value::Null)),
        (Value::Array(items), Step::Index(index)) => {
            items.extend((*index == items.len()).then_some(Value::Null));
            items.get_mut(*index)
        }
        _ => None,
    }
}

/// The same for a JSON text, whose other bytes stay as they are.
pub fn spliced(json: &str, edits: &[Edit]) -> Result<String, ReadError> {
    let mut edited = String::new();
    splice(Reader::document(json, Keys::SkipUnknown)?, edits, &mut edited).map(|()| edited)
}

/// Adds an edit whose path is one of the edited document, so that all the edits can be made at once.
pub(crate) fn add_edit(edits: &mut Vec<Edit>, new: Edit) {
    edits.retain(|old| !old.path.steps().starts_with(new.path.steps()));
    let parent = new.path.ancestor(1);
    match (edits.iter_mut().find(|old| old.path == parent).map(|old| &mut old.change), new.change) {
        (Some(Change::Set(clusterfit_policy::Value::List(items))), Change::Set(item)) => items.push(item),
        (_, change) => edits.push(Edit { path: new.path, change }),
    }
}
