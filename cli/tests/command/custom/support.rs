use crate::support::*;

/// A resource named `app`, with its spec on line 4.
pub fn resource(group: &str, kind: &str, spec: &str) -> String {
    format!("apiVersion: {group}/v1\nkind: {kind}\nmetadata: {{name: app, namespace: shop}}\nspec: {spec}\n")
}

/// Each finding as `severity:rule path`.
pub fn findings(checked: &Checked) -> Vec<String> {
    let line = |found: &serde_json::Value| {
        let [severity, rule, path] = ["severity", "rule", "path"].map(|key| found[key].as_str().unwrap());
        format!("{severity}:{rule} {path}")
    };
    checked.findings().map(line).collect()
}

pub fn errors(checked: &Checked) -> Vec<String> {
    findings(checked).iter().filter_map(|line| Some(line.strip_prefix("error:")?.to_owned())).collect()
}
