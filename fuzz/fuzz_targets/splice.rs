//! The splicer against the same edits on a JSON tree.

#![no_main]

use arbitrary::Arbitrary;
use clusterfit_policy::json;
use clusterfit_policy::json::{Edit, Keys, Path, Reader, Step, splice};
use serde_json::{Value, json};

const KEYS: [&str; 4] = ["a", "b", "c/d", "\"é\n"];

#[derive(Arbitrary, Debug)]
enum Tree {
    Null,
    Text(String),
    List(Vec<Tree>),
    Map(Vec<(u8, Tree)>),
}

impl Tree {
    fn value(&self, depth: usize) -> Value {
        match self {
            Self::Text(text) => text.as_str().into(),
            Self::List(items) if depth < 20 => items.iter().map(|item| item.value(depth + 1)).collect(),
            Self::Map(members) if depth < 20 => {
                members.iter().map(|(key, tree)| (KEYS[*key as usize % 4], tree.value(depth + 1))).collect()
            }
            _ => Value::Null,
        }
    }
}

/// None where the edit does not fit the tree.
fn apply(tree: &mut Value, steps: &[Step], text: Option<&str>) -> Option<()> {
    if tree.is_null() && text.is_some() {
        *tree = json!({});
    }
    match (steps, text) {
        ([], _) => *tree = text?.into(),
        ([Step::Key(key)], None) => drop(tree.as_object_mut()?.remove(key.as_ref())),
        ([Step::Index(index)], None) => drop(tree.as_array_mut().filter(|items| *index < items.len())?.remove(*index)),
        ([Step::Key(key), rest @ ..], _) => {
            apply(tree.as_object_mut()?.entry(key.as_ref()).or_insert(Value::Null), rest, text)?
        }
        ([Step::Index(index), rest @ ..], _) => apply(tree.get_mut(index)?, rest, text)?,
    }
    Some(())
}

libfuzzer_sys::fuzz_target!(|input: (Vec<(Vec<u8>, Option<String>)>, bool, Tree)| {
    let (changes, is_pretty, tree) = input;
    let step = |byte: &u8| {
        KEYS.get(*byte as usize % 7).map_or_else(|| Step::Index(*byte as usize % 7 - 4), |key| Step::Key((*key).into()))
    };
    let mut changes: Vec<(Path, Option<String>)> =
        changes.into_iter().map(|(path, text)| (path.iter().take(8).map(step).collect(), text)).collect();
    // No edit lies below another, and the tree gets them from the back, so that indices stay as they were.
    changes.sort();
    changes.dedup_by(|later, earlier| later.0.steps().starts_with(earlier.0.steps()));

    let mut expected = tree.value(0);
    let original = if is_pretty { format!("{expected:#}") } else { expected.to_string() };
    let mut edits = Vec::new();
    for (path, text) in changes.into_iter().rev() {
        let mut edited = expected.clone();
        if apply(&mut edited, path.steps(), text.as_deref()).is_some() {
            expected = edited;
            edits.push(text.map_or(Edit::remove(path.clone()), |text| Edit::set(path, json::Value::Text(text))));
        }
    }
    let mut spliced = String::new();
    splice(Reader::document(&original, Keys::SkipUnknown).unwrap(), &edits, &mut spliced).unwrap();
    assert_eq!(serde_json::from_str::<Value>(&spliced).unwrap(), expected);
});
