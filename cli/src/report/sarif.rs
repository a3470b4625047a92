//! `--format sarif`: SARIF 2.1.0, for code scanning.

use clusterfit_policy::rule::Rule;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::Diagnostic;
use crate::explain::Page;
use crate::judged::Judged;

const ESCAPED_IN_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub(super) fn log(objects: &[Judged<'_>]) -> Value {
    let rule = |rule: &Rule| {
        let page = Page::of(*rule);
        json!({
            "id": rule.id(),
            "shortDescription": { "text": page.summary },
            "fullDescription": { "text": page.cause },
            "help": { "text": page.cure },
        })
    };
    let result = |found: Diagnostic<'_>| {
        let file = found.file().replace(std::path::MAIN_SEPARATOR, "/");
        let uri = utf8_percent_encode(file.trim_start_matches("./"), ESCAPED_IN_URI).to_string();
        json!({
            "ruleId": found.finding.rule.id(),
            "level": found.severity,
            "message": { "text": found.full_text() },
            "locations": [{ "physicalLocation": { "artifactLocation": { "uri": uri }, "region": { "startLine": found.line } } }],
        })
    };
    let driver = json!({ "name": "clusterfit", "version": env!("CARGO_PKG_VERSION"), "rules": Vec::from_iter(Rule::ALL.iter().map(rule)) });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{ "tool": { "driver": driver }, "results": Vec::from_iter(Diagnostic::all(objects).map(result)) }],
    })
}
