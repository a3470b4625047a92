//! `--format json`. These types are the public format, and so stand apart from the engine's.

use std::collections::BTreeSet;

use clusterfit_policy as engine;
use serde::{Serialize, Serializer};
use serde_json::Value;

use super::context::Context;
use super::defaults::{Filled, filled};
use super::diagnostic::Diagnostic;
use super::json_cure::Substance;
use super::steps;
use super::summary::{Standing, Summary};
use super::uid::{Uid, uids};
use crate::model::{self, BroadGrant, Judged, MadeBy, Severity};
use crate::read::{self, Reason};
use crate::text::{Failure, map_in_batches, shown_path, to_json};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Report<'r> {
    objects: Objects<'r>,
    unread: Vec<Unread<'r>>,
    passed_over: Vec<PassedOver>,
    summary: Summary,
    assumptions: &'r [String],
    unused_exceptions: &'r [String],
}

#[derive(Serialize)]
struct Unread<'r> {
    file: &'r str,
    line: Option<usize>,
    message: &'r str,
}

#[derive(Serialize)]
struct PassedOver {
    path: String,
    reason: Reason,
}

/// Worded a batch at a time as they are written, since the report can be many times the size of the input.
struct Objects<'r>(&'r [Judged<'r>], &'r Context);

impl Serialize for Objects<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(map_in_batches(self.0, 1024, |judged| object(judged, self.1)))
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Object<'r> {
    file: &'r str,
    line: usize,
    kind: &'r str,
    namespace: Option<&'r str>,
    name: &'r str,
    verdict: Standing,
    judged: bool,
    profile: Option<&'r str>,
    findings: Vec<Finding<'r>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    accepted: Vec<Accepted<'r>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    broad_grant: Option<&'r BroadGrant>,
    #[serde(skip_serializing_if = "Option::is_none")]
    made_by: Option<&'r MadeBy>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pods: Option<Vec<Pod<'r>>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Finding<'r> {
    rule: &'static str,
    severity: Severity,
    path: String,
    file: &'r str,
    line: usize,
    message: String,
    help: Vec<String>,
    cures: Vec<Cure>,
    #[serde(skip_serializing_if = "Option::is_none")]
    found: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    allowed: Option<Allowed>,
    #[serde(skip_serializing_if = "Option::is_none")]
    values_key: Option<&'r str>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Cure {
    text: String,
    needs_admin: bool,
    #[serde(flatten)]
    substance: Substance,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
enum Allowed {
    Ids { ranges: Vec<IdRange> },
    NamespaceRange,
    NamespaceLevel,
    AnyIdButRoot,
    OneOf { values: Vec<Value> },
}

#[derive(Serialize)]
struct IdRange {
    min: i64,
    max: i64,
}

#[derive(Serialize)]
struct Accepted<'r> {
    rule: &'static str,
    path: String,
    message: String,
    reason: &'r str,
}

#[derive(Serialize)]
struct Pod<'r> {
    profile: &'r str,
    uids: BTreeSet<Uid>,
    defaults: Vec<FilledField>,
}

#[derive(Serialize)]
struct FilledField {
    path: String,
    value: Value,
    example: bool,
}

pub(super) fn report<'r>(objects: &'r [Judged<'r>], context: &'r Context) -> Report<'r> {
    let unread = |Failure { file, line, message, .. }: &'r Failure| Unread { file, line: *line, message };
    let passed_over = |it: &read::PassedOver| PassedOver { path: shown_path(&it.path), reason: it.reason };
    Report {
        objects: Objects(objects, context),
        unread: context.failures.iter().map(unread).collect(),
        passed_over: context.passed_over.iter().map(passed_over).collect(),
        summary: Summary::of(objects),
        assumptions: &context.assumptions,
        unused_exceptions: &context.unused_exceptions,
    }
}

fn object<'r>(judged: &'r Judged<'r>, context: &Context) -> Object<'r> {
    let (source, line) = judged.place();
    Object {
        file: &source.name,
        line,
        kind: &judged.manifest.identity.kind,
        namespace: judged.namespace.as_deref(),
        name: &judged.manifest.identity.name,
        verdict: Standing::of(judged),
        judged: Standing::of(judged) != Standing::NotJudged,
        profile: judged.choice.as_ref().map(|choice| choice.profile.as_str()),
        findings: Diagnostic::of_object(judged).map(finding).collect(),
        accepted: judged.accepted.iter().map(accepted).collect(),
        broad_grant: judged.broad_grant.as_deref(),
        made_by: judged.made_by.as_deref(),
        pods: context.shows_defaults.then(|| judged.pods.iter().filter_map(admitted_pod).collect()),
    }
}

fn finding(found: Diagnostic<'_>) -> Finding<'_> {
    Finding {
        rule: found.finding.rule.id(),
        severity: found.severity,
        path: found.finding.path.to_string(),
        file: found.file(),
        line: found.line,
        message: found.finding.message(),
        help: found.help(),
        cures: found.cures().map(cure).collect(),
        found: found.finding.found.as_ref().map(to_json),
        allowed: found.finding.allowed.as_ref().map(allowed),
        values_key: found.values_key(),
    }
}

fn cure(cure: &model::Cure) -> Cure {
    Cure { text: steps::clause(cure), needs_admin: cure.needs_admin(), substance: Substance::of(cure) }
}

fn allowed(allowed: &engine::Allowed) -> Allowed {
    match allowed {
        engine::Allowed::Ids(ranges) => {
            Allowed::Ids { ranges: ranges.iter().map(|range| IdRange { min: range.min, max: range.max }).collect() }
        }
        engine::Allowed::NamespaceIds => Allowed::NamespaceRange,
        engine::Allowed::NamespaceLevel => Allowed::NamespaceLevel,
        engine::Allowed::AnyIdButRoot => Allowed::AnyIdButRoot,
        engine::Allowed::OneOf(values) => Allowed::OneOf { values: values.iter().map(to_json).collect() },
    }
}

fn accepted(model::Accepted { finding, reason }: &model::Accepted) -> Accepted<'_> {
    Accepted { rule: finding.rule.id(), path: finding.path.to_string(), message: finding.message(), reason }
}

fn admitted_pod(pod: &model::Pod) -> Option<Pod<'_>> {
    let choice = pod.choice()?;
    let field = |filled: Filled<'_>| FilledField {
        path: filled.path.to_string(),
        value: to_json(filled.value),
        example: filled.is_example,
    };
    Some(Pod {
        profile: &choice.profile,
        uids: uids(pod),
        defaults: filled(pod, choice).into_iter().map(field).collect(),
    })
}
