//! `--format sarif`: SARIF 2.1.0, for code scanning.

use clusterfit_policy::{Outcome, Rule};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Serialize, Serializer};

use super::diagnostic::Diagnostic;
use super::explain::Page;
use super::hosted::HostedNames;
use crate::model::{Judged, Severity};
use crate::text::Failure;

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
    invocations: [Invocation; 1],
    results: Results<'r>,
}

/// Code scanning closes the alerts that a successful run lacks, and those of what was not judged must stay.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Invocation {
    execution_successful: bool,
    tool_execution_notifications: Vec<Notice>,
}

struct Results<'r>(&'r [Judged<'r>], &'r [Failure]);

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
    #[serde(flatten)]
    notice: Notice,
}

#[derive(Serialize)]
struct Notice {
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

impl Notice {
    fn new(level: Severity, text: String, (file, start_line): (String, usize)) -> Self {
        let artifact_location = Artifact { uri: utf8_percent_encode(&file, ESCAPED_IN_URI).to_string() };
        let physical_location = PhysicalLocation { artifact_location, region: Region { start_line } };
        Self { level, message: message(text), locations: [Location { physical_location }] }
    }

    fn of_failure(failure: &Failure, names: &HostedNames) -> Self {
        Self::new(Severity::Error, failure.message.clone(), names.of_failure(failure))
    }
}

/// Worded one at a time as they are written, since the log can be many times the size of the input.
impl Serialize for Results<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (Self(objects, failures), names) = (self, HostedNames::around_working_folder());
        let unread = |failure| Finding { rule_id: Rule::NotJudged.id(), notice: Notice::of_failure(failure, &names) };
        let result = |found: Diagnostic<'_>| Finding {
            rule_id: found.finding.rule.id(),
            notice: Notice::new(found.severity, found.full_text(), names.file_and_line(&found)),
        };
        serializer.collect_seq(failures.iter().map(unread).chain(Diagnostic::all(objects).map(result)))
    }
}

pub(super) fn log<'r>(objects: &'r [Judged<'r>], failures: &'r [Failure]) -> Log<'r> {
    let names = HostedNames::around_working_folder();
    let is_answered = objects.iter().flat_map(|it| &it.reports).all(|report| report.outcome != Outcome::Unanswered);
    let invocation = Invocation {
        execution_successful: failures.is_empty() && is_answered,
        tool_execution_notifications: failures.iter().map(|failure| Notice::of_failure(failure, &names)).collect(),
    };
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
        runs: [Run { tool: Tool { driver }, invocations: [invocation], results: Results(objects, failures) }],
    }
}
