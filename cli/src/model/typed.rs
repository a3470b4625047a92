//! Reads parts of a manifest into typed values, as leniently as the API server does.

use std::collections::BTreeMap;

use anyhow::Result;
use clusterfit_policy::json::{Path, ReadError};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use serde_path_to_error::Segment;

use super::manifest::Manifest;

pub type Labels = BTreeMap<String, String>;

#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata {
    pub labels: Labels,
    pub annotations: Labels,
    pub managed_fields: Vec<ManagedFieldsEntry>,
}

impl Metadata {
    pub fn of(manifest: &Manifest) -> Result<Self> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Object {
            metadata: Metadata,
        }
        read::<Object>(manifest).map(|object| object.metadata)
    }
}

/// Fails with the file and line of a field that has the wrong type.
pub fn read<T: DeserializeOwned>(manifest: &Manifest) -> Result<T> {
    let mut object: Value = serde_json::from_str(&manifest.json)?;
    fill_blanks(&mut object);
    serde_path_to_error::deserialize(object).map_err(|error| manifest.error(&read_error(&error)))
}

/// The field that serde could not read, and what it must be.
pub fn read_error(error: &serde_path_to_error::Error<serde_json::Error>) -> ReadError {
    let path = error.path().iter().fold(Path::default(), |path, segment| match segment {
        Segment::Seq { index } => path.index(*index),
        Segment::Map { key } => path.key(key.clone()),
        Segment::Enum { .. } | Segment::Unknown => path,
    });
    // The text before "expected" quotes the value, which may be a secret.
    let message = error.inner().to_string();
    let problem = match message.rsplit_once(", expected ").map(|(_, expected)| expected) {
        Some("a string") => return ReadError::at(path, "must be a string").wanting_text(),
        Some("a sequence") => "must be a list".to_owned(),
        Some("i32" | "i64") => "must be a whole number".to_owned(),
        Some(expected) if expected.starts_with("a ") => format!("must be {expected}"),
        Some(expected) if expected.starts_with(char::is_uppercase) || expected.starts_with("struct ") => {
            "must be an object".to_owned()
        }
        _ => "has the wrong type".to_owned(),
    };
    ReadError::at(path, problem)
}

/// To the API server, a field left empty in YAML is absent, and an item left empty is `""` or `{}`.
pub fn fill_blanks(object: &mut Value) {
    fill_blanks_under("", object);
}

fn fill_blanks_under(key: &str, value: &mut Value) {
    const LISTS_OF_TEXT: &str =
        "add apiGroups args command drop groupNames nonResourceURLs resourceNames resources userNames values verbs";
    match value {
        Value::Object(members) if matches!(key, "labels" | "annotations" | "matchLabels") => {
            for member in members.values_mut().filter(|member| !member.is_string()) {
                *member = if member.is_null() { "".into() } else { member.to_string().into() };
            }
        }
        Value::Object(members) => {
            members.retain(|_, member| !member.is_null());
            members.iter_mut().for_each(|(key, member)| fill_blanks_under(key, member));
        }
        Value::Array(items) => {
            for item in items {
                match item {
                    Value::Null if LISTS_OF_TEXT.split(' ').any(|list| list == key) => *item = "".into(),
                    Value::Null => *item = Map::new().into(),
                    _ => fill_blanks(item),
                }
            }
        }
        _ => {}
    }
}
