//! Kubewarden's calls as functions from payload to reply. None of them can fail.

use kubewarden_policy_sdk::settings::SettingsValidationResponse;
use serde::Serialize;

use super::options::options_for;
use crate::decision::{Decision, Finding, Outcome};
use crate::engine::judge;
use crate::json::{Keys, Path, Raw, ReadError, Reader, read_struct, splice};
use crate::lookup::Cluster;
use crate::model::request::{Operation, Request};
use crate::model::rule::Rule;
use crate::options::Options;
use crate::settings::Settings;
use crate::wording::message;

#[derive(Default)]
struct Payload<'a> {
    request: Option<Request<'a>>,
    settings: Raw<'a>,
}
read_struct!(Payload<'a> { "request" => request, "settings" => settings });

/// Only the operation, for a payload of which the rest is unreadable.
#[derive(Default)]
struct Envelope {
    request: Heading,
}
read_struct!(Envelope { "request" => request });

#[derive(Default)]
struct Heading {
    operation: Option<Operation>,
}
read_struct!(Heading { "operation" => operation });

enum Fault {
    Request(ReadError),
    Settings(ReadError),
}

fn utf8(payload: &[u8]) -> Result<&str, ReadError> {
    str::from_utf8(payload).map_err(|_| ReadError::new("is not UTF-8"))
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

pub fn validate_settings(payload: &[u8]) -> String {
    let error = utf8(payload).and_then(Settings::parse).and_then(|settings| settings.check()).err();
    json(&SettingsValidationResponse { valid: error.is_none(), message: error.map(|error| error.to_string()) })
}

pub fn validate(payload: &[u8], cluster: &dyn Cluster) -> String {
    let message = match answer(payload, cluster) {
        Ok(reply) => return reply,
        Err(_) if is_delete(payload) => return r#"{"accepted":true}"#.to_owned(),
        Err(Fault::Request(error)) => format!("clusterfit cannot read the request: {error}"),
        Err(Fault::Settings(error)) => format!("clusterfit's settings are invalid: {error}"),
    };
    refusal("400", &message) + "}"
}

/// The start of a reply, with room for the rest.
fn refusal(code: &str, message: &str) -> String {
    let mut reply = String::with_capacity(message.len().saturating_add(256));
    reply.extend([r#"{"accepted":false,"code":"#, code, r#","message":"#, &json(&message)]);
    reply
}

fn is_delete(payload: &[u8]) -> bool {
    let envelope = utf8(payload).and_then(|text| Reader::document::<Envelope>(text, Keys::SkipUnknown));
    envelope.is_ok_and(|envelope| envelope.request.operation == Some(Operation::Delete))
}

fn answer(payload: &[u8], cluster: &dyn Cluster) -> Result<String, Fault> {
    let payload: Payload =
        utf8(payload).and_then(|text| Reader::document(text, Keys::SkipUnknown)).map_err(Fault::Request)?;
    let request = payload.request.ok_or_else(|| Fault::Request(ReadError::missing("request")))?;
    let settings = Settings::parse(payload.settings.text()).map_err(Fault::Settings)?;
    let options = options_for(&request);
    judge(&request, &settings, cluster, &options)
        .and_then(|decision| reply(&request, &options, &decision))
        .map_err(|error| Fault::Request(error.under(Path::of(&["request"]))))
}

/// Written by hand, so that the patched object is the request's own text with the edits spliced in.
fn reply(request: &Request<'_>, options: &Options, decision: &Decision) -> Result<String, ReadError> {
    const ACCEPTED: &str = r#"{"accepted":true"#;
    let having = |outcome: Outcome| decision.reports.iter().filter(move |report| report.outcome == outcome);
    let (mut reply, warnings) = if decision.reports.is_empty() {
        (ACCEPTED.to_owned(), Vec::new())
    } else if decision.is_refused() {
        (refusal("403", &message::full(having(Outcome::Refused))), message::warnings(having(Outcome::Warned)))
    } else {
        (ACCEPTED.to_owned(), message::warnings(decision.reports.iter()))
    };
    if !warnings.is_empty() {
        reply.extend([r#","warnings":"#, &json(&warnings)]);
        // The audit scanner drops warnings, but shows the message of a pass.
        if options.is_object_stored && !decision.is_refused() {
            reply.extend([r#","message":"#, &json(&message::full(decision.reports.iter()))]);
        }
    }
    if !decision.reports.is_empty() {
        reply.extend([r#","audit_annotations":"#, &audit_annotations(decision)]);
    }
    if !decision.is_refused() && decision.edits().next().is_some() {
        reply.push_str(r#","mutated_object":"#);
        splice(request.object.raw, decision.edits(), &mut reply).map_err(|error| error.under(Path::of(&["object"])))?;
    }
    reply.push('}');
    Ok(reply)
}

/// For the API server's audit log, since a warning reaches only the sender, and that is often a controller.
fn audit_annotations(decision: &Decision) -> String {
    let outcome = match decision.repairs().next() {
        _ if decision.is_refused() => "refused",
        Some(_) => "repaired",
        None => "warned",
    };
    let mut found = [None; Rule::ALL.len()];
    for Finding { rule, .. } in decision.reports.iter().flat_map(|report| &report.findings) {
        found.get_mut(*rule as usize).into_iter().for_each(|slot| *slot = Some(rule.id()));
    }
    let rules = Vec::from_iter(found.into_iter().flatten()).join(",");
    [r#"{"outcome":""#, outcome, r#"","rules":""#, &rules, r#""}"#].concat()
}
