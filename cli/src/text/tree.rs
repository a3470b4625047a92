//! Walks and changes a JSON value by its paths.

use clusterfit_policy::json::{Path, Step};
use serde_json::Value;

/// Sets a value, and makes the maps that lead to it.
pub fn put(root: &mut Value, key: &Path, value: Value) {
    let slot = key.steps().iter().try_fold(root, |parent, step| match step {
        Step::Key(name) => (parent.is_object() || parent.is_null()).then(|| &mut parent[name.as_ref()]),
        Step::Index(index) => parent.get_mut(index),
    });
    if let Some(slot) = slot {
        *slot = value;
    }
}

/// Maps join and all else is replaced, as in Helm's values files.
pub fn merge(below: &mut Value, above: Value) {
    match (below, above) {
        (Value::Object(below), Value::Object(above)) => {
            above.into_iter().for_each(|(key, value)| merge(below.entry(key).or_insert(Value::Null), value));
        }
        (below, above) => *below = above,
    }
}

/// Lists stay as they are.
pub fn without_null_members(mut value: Value) -> Value {
    if let Value::Object(members) = &mut value {
        members.retain(|_, member| !member.is_null());
        members.values_mut().for_each(|member| *member = without_null_members(member.take()));
    }
    value
}

pub fn without_nulls(value: Value) -> Value {
    let kept = |value: Value| (!value.is_null()).then(|| without_nulls(value));
    match value {
        Value::Array(items) => items.into_iter().filter_map(kept).collect(),
        Value::Object(members) => members.into_iter().filter_map(|(key, value)| Some((key, kept(value)?))).collect(),
        scalar => scalar,
    }
}

/// Every value below this one, and itself, each with its path.
pub fn descendants(root: &Value) -> Vec<(Path, &Value)> {
    fn visit<'v>(path: Path, value: &'v Value, found: &mut Vec<(Path, &'v Value)>) {
        found.push((path.clone(), value));
        match value {
            Value::Object(members) => {
                members.iter().for_each(|(key, it)| visit(path.clone().key(key.clone()), it, found))
            }
            Value::Array(items) => {
                items.iter().enumerate().for_each(|(at, it)| visit(path.clone().index(at), it, found))
            }
            _ => {}
        }
    }
    let mut found = Vec::new();
    visit(Path::default(), root, &mut found);
    found
}

/// The keys of a path, without its indices.
pub fn names(path: &Path) -> impl DoubleEndedIterator<Item = &str> {
    path.steps().iter().filter_map(|step| match step {
        Step::Key(name) => Some(name.as_ref()),
        Step::Index(_) => None,
    })
}

pub fn last_name(path: &Path) -> &str {
    names(path).next_back().unwrap_or_default()
}
