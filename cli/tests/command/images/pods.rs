//! Manifests for these tests.

use serde_json::{Value, json};

/// A Deployment of one container, `app`. The two objects add to its pod's spec and to that container.
pub fn workload(image: &str, pod: Value, container: Value) -> String {
    let (mut pod, mut container) = (pod, container);
    (container["name"], container["image"]) = ("app".into(), image.into());
    (pod["serviceAccountName"], pod["containers"]) = ("web".into(), json!([container]));
    let metadata = json!({ "name": "web" });
    let spec = json!({ "template": { "spec": pod } });
    format!("{:#}\n", json!({ "apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec }))
}

pub fn secured(security_context: Value) -> Value {
    json!({ "securityContext": security_context })
}

/// The notes and cures of one rule's findings, one on each line.
pub fn help(checked: &crate::support::Checked, rule: &str) -> String {
    let of_rule = checked.findings().filter(|found| found["rule"] == rule);
    let lines = of_rule.flat_map(|found| found["help"].as_array().unwrap());
    lines.map(|line| format!("{}\n", line.as_str().unwrap())).collect()
}

#[track_caller]
pub fn assert_says(text: &str, expected: &str) {
    assert!(text.contains(expected), "expected {expected:?} in:\n{text}");
}
