//! Admission requests as the API server sends them.

use clusterfit_policy::model::kinds::{regular_plural, split_api_version};
use serde_json::{Value, json};

pub fn create(object: &Value, sender: &Value) -> Value {
    let kind = object["kind"].as_str().unwrap_or_default();
    let (group, version) = split_api_version(object["apiVersion"].as_str().unwrap_or_default());
    let metadata = &object["metadata"];
    let mut request = json!({
        "uid": "00000000-0000-4000-8000-00000000000a",
        "kind": { "group": group, "version": version, "kind": kind },
        "resource": { "group": group, "version": version, "resource": regular_plural(kind) },
        "name": metadata["name"],
        "namespace": metadata[if kind == "Namespace" { "name" } else { "namespace" }],
        "operation": "CREATE",
        "userInfo": sender,
        "object": object,
    });
    request.as_object_mut().into_iter().for_each(|members| members.retain(|_, value| !value.is_null()));
    request
}

pub fn update(old: &Value, new: &Value, sender: &Value) -> Value {
    merged(create(new, sender), json!({ "operation": "UPDATE", "oldObject": old }))
}

/// `base` with an RFC 7386 merge patch applied: `null` removes a member.
pub fn merged(mut base: Value, patch: Value) -> Value {
    json_patch::merge(&mut base, &patch);
    base
}
