//! The JSON patch (RFC 6902) from one value to another.

use clusterfit_policy::json::Path;
use serde::Serialize;
use serde_json::Value;

use super::yaml::survivors;

#[derive(Clone, Serialize)]
#[serde(tag = "op", rename_all = "lowercase")]
pub enum Operation {
    Add { path: String, value: Value },
    Replace { path: String, value: Value },
    Remove { path: String },
    Test { path: String, value: Value },
}

pub fn difference(before: &Value, after: &Value) -> Vec<Operation> {
    let mut found = Vec::new();
    compare(before, after, Path::default(), &mut found);
    found
}

fn compare(before: &Value, after: &Value, path: Path, found: &mut Vec<Operation>) {
    match (before, after) {
        _ if before == after => {}
        (Value::Object(before), Value::Object(after)) => {
            let at = |key: &String| path.clone().key(key.clone());
            found.extend(
                before
                    .keys()
                    .filter(|key| !after.contains_key(*key))
                    .map(|key| Operation::Remove { path: at(key).pointer() }),
            );
            for (key, value) in after {
                match before.get(key) {
                    Some(old) if old == value || old.is_object() || old.is_array() => {
                        compare(old, value, at(key), found)
                    }
                    // Unlike `replace`, this also works where kustomize has dropped a null.
                    _ => found.push(Operation::Add { path: at(key).pointer(), value: value.clone() }),
                }
            }
        }
        (Value::Array(before), Value::Array(after)) => {
            // From the back, so that removing an item moves none that is still to come.
            for (index, counterpart) in
                survivors(before.len(), after, |index| before[index].clone()).into_iter().enumerate().rev()
            {
                match counterpart {
                    Some(value) => compare(&before[index], value, path.clone().index(index), found),
                    None => found.push(Operation::Remove { path: path.clone().index(index).pointer() }),
                }
            }
            let appended = after.iter().skip(before.len());
            found.extend(appended.map(|value| Operation::Add { path: path.pointer() + "/-", value: value.clone() }));
        }
        _ => found.push(Operation::Replace { path: path.pointer(), value: after.clone() }),
    }
}
