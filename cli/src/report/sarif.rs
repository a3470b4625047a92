//! `--format sarif`: SARIF 2.1.0, for code scanning.

use clusterfit_policy::rule::Rule;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Serialize, Serializer};

use super::diagnostic::{Diagnostic, Severity};
use super::repository::Repository;
use crate::explain::Page;
use crate::judged::Judged;

const ESCAPED_IN_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

#[derive(Serialize)]
pub(super) struct Log<'r> {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [Run<'r>; 1],
}

#[derive(Serialize)]
struct Run<'r> {
    tool: Tool,
    #[serde(serialize_with = "results")]
    results: &'r [Judged<'r>],
}

#[derive(Serialize)]
struct Tool {
    driver: Driver,
}

#[derive(Serialize)]
struct Driver {
    name: &'static str,
    version: &'static str,
    rules: Vec<RulePage>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct RulePage {
    id: &'static str,
    short_description: Message,
    full_description: Message,
    help: Message,
}

#[derive(Serialize)]
struct Message {
    text: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Finding {
    rule_id: &'static str,
    level: Severity,
    message: Message,
    locations: [Location; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Location {
    physical_location: PhysicalLocation,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PhysicalLocation {
    artifact_location: Artifact,
    region: Region,
}

#[derive(Serialize)]
struct Artifact {
    uri: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Region {
    start_line: usize,
}

fn message(text: impl Into<String>) -> Message {
    Message { text: text.into() }
}

/// Worded one at a time as they are written, since the log can be many times the size of the input.
fn results<S: Serializer>(objects: &[Judged<'_>], serializer: S) -> Result<S::Ok, S::Error> {
    let repository = Repository::around_working_folder();
    let result = |found: Diagnostic<'_>| {
        let (file, start_line) = repository.file_and_line(&found);
        let artifact_location = Artifact { uri: utf8_percent_encode(&file, ESCAPED_IN_URI).to_string() };
        Finding {
            rule_id: found.finding.rule.id(),
            level: found.severity,
            message: message(found.full_text()),
            locations: [Location {
                physical_location: PhysicalLocation { artifact_location, region: Region { start_line } },
            }],
        }
    };
    serializer.collect_seq(Diagnostic::all(objects).map(result))
}

pub(super) fn log<'r>(objects: &'r [Judged<'r>]) -> Log<'r> {
    let rule = |rule: &Rule| {
        let page = Page::of(*rule);
        RulePage {
            id: rule.id(),
            short_description: message(page.summary),
            full_description: message(page.cause),
            help: message(page.cure),
        }
    };
    let driver =
        Driver { name: "clusterfit", version: env!("CARGO_PKG_VERSION"), rules: Rule::ALL.iter().map(rule).collect() };
    Log {
        schema: "https://json.schemastore.org/sarif-2.1.0.json",
        version: "2.1.0",
        runs: [Run { tool: Tool { driver }, results: objects }],
    }
}
