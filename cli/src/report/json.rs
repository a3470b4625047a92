//! `--format json`. These types are the public format, and so stand apart from the engine's.

use serde::Serialize;

use super::{Diagnostic, Severity};
use crate::judged::{Judged, Verdict};

#[derive(Serialize)]
pub(super) struct Report<'r> {
    objects: Vec<Object<'r>>,
}

#[derive(Serialize)]
struct Object<'r> {
    file: &'r str,
    line: usize,
    kind: &'r str,
    namespace: Option<&'r str>,
    name: &'r str,
    verdict: Verdict,
    profile: Option<&'r str>,
    findings: Vec<Finding>,
}

#[derive(Serialize)]
struct Finding {
    rule: &'static str,
    severity: Severity,
    path: String,
    line: usize,
    message: String,
    help: Vec<String>,
}

pub(super) fn report<'r>(objects: &'r [Judged<'r>]) -> Report<'r> {
    let finding = |found: Diagnostic<'_>| Finding {
        rule: found.finding.rule.id(),
        severity: found.severity,
        path: found.finding.path.to_string(),
        line: found.line,
        message: found.finding.message(),
        help: found.help(),
    };
    let object = |judged: &'r Judged<'r>| Object {
        file: &judged.manifest.source().name,
        line: judged.manifest.line(),
        kind: &judged.manifest.identity.kind,
        namespace: judged.namespace.as_deref(),
        name: &judged.manifest.identity.name,
        verdict: judged.verdict,
        profile: judged.choice.as_ref().map(|choice| choice.profile.as_str()),
        findings: Diagnostic::of_object(judged).map(finding).collect(),
    };
    Report { objects: objects.iter().map(object).collect() }
}
