//! A field that a profile refuses, as a finding.

use std::fmt::Display;

use crate::decision::{Allowed, Finding};
use crate::json::Value;
use crate::model::rule::Rule;
use crate::text::{Shown, clip, list, shown_or_unset};
use crate::verdict::violations::{Fault, Violation};

const SHOWN_VALUE_BYTES: usize = 200;

/// A value for a message, with text unquoted where that is clear.
pub(super) fn shown(value: &Value) -> String {
    match value {
        Value::Text(text) => Shown(text).to_string(),
        other => clip(&other.to_string(), SHOWN_VALUE_BYTES),
    }
}

pub(super) fn names(names: &[String]) -> String {
    list(names.iter().map(|name| Shown(name)))
}

fn ids(allowed: &Allowed, rule: Rule) -> String {
    match allowed {
        Allowed::Ids(ranges) => list(ranges),
        Allowed::AnyIdButRoot if rule == Rule::RunAsUser => "any UID but 0".to_owned(),
        Allowed::AnyIdButRoot => "any ID but 0".to_owned(),
        _ => "an ID from the namespace's range".to_owned(),
    }
}

fn is_not_allowed(found: impl Display, allowed: impl Display) -> String {
    format!("is {found}; allowed: {allowed}")
}

fn filled(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}

fn problem(fault: &Fault, rule: Rule) -> String {
    match fault {
        Fault::Id { found, allowed } => is_not_allowed(found, ids(allowed, rule)),
        Fault::SupplementalGroups { found, allowed } => {
            format!("holds {}; allowed: {}", list(found), ids(allowed, rule))
        }
        Fault::NoIdToAssign { allowed } => is_not_allowed("unset, and no ID can be assigned", ids(allowed, rule)),
        Fault::Switch(switch) => is_not_allowed(switch.forbidden_value(), !switch.forbidden_value()),
        Fault::HostUsers { is_written } => is_not_allowed(if *is_written { "true" } else { "unset" }, false),
        Fault::HostPort { port, is_implied: true } => format!("is {port} through hostNetwork; allowed: no host ports"),
        Fault::HostPort { port, .. } => is_not_allowed(port, "no host ports"),
        Fault::Capabilities { found, allowed } => format!("holds {}; allowed: {}", names(found), names(allowed)),
        Fault::SeLinux { found, required } => {
            let required =
                required.as_ref().map_or("the namespace's level".to_owned(), |text| shown_or_unset(filled(text)));
            is_not_allowed(shown_or_unset(filled(found)), required)
        }
        Fault::Seccomp { found, allowed } | Fault::FlexDriver { found, allowed } => {
            is_not_allowed(Shown(found), names(allowed))
        }
        Fault::VolumeType { found, allowed } => {
            format!("is of type {}; allowed: {}", Shown(found), filled(&allowed.join(", ")).unwrap_or("none"))
        }
        Fault::TokenVolume => {
            "is not false, so the pod gets its token in a projected volume, which the profile does not allow".to_owned()
        }
        Fault::UnsafeSysctl { found, allowed } => {
            format!("is {}, which is unsafe; allowed beside the safe ones: {}", Shown(found), names(allowed))
        }
        Fault::ForbiddenSysctl { found, forbidden } => format!("is {}; forbidden: {}", Shown(found), names(forbidden)),
        Fault::MissingDefault(value) => {
            let wanted =
                value.as_ref().map_or("assigned".to_owned(), |value| clip(&value.to_string(), SHOWN_VALUE_BYTES));
            format!("must be {wanted}, and cannot be filled in now")
        }
    }
}

/// The value that was found and what is allowed, as data.
fn values(fault: Fault) -> (Option<Value>, Option<Allowed>) {
    let texts = |texts: Vec<String>| Vec::from_iter(texts.into_iter().map(Value::Text));
    let one_of = |values| Some(Allowed::OneOf(values));
    match fault {
        Fault::Id { found, allowed } => (Some(Value::Int(found)), Some(allowed)),
        Fault::SupplementalGroups { found, allowed } => {
            (Some(Value::List(found.into_iter().map(Value::Int).collect())), Some(allowed))
        }
        Fault::NoIdToAssign { allowed } => (None, Some(allowed)),
        Fault::Switch(switch) => {
            (Some(Value::Bool(switch.forbidden_value())), one_of(vec![Value::Bool(!switch.forbidden_value())]))
        }
        Fault::HostUsers { is_written } => (is_written.then_some(Value::Bool(true)), one_of(vec![Value::Bool(false)])),
        Fault::TokenVolume => (None, one_of(vec![Value::Bool(false)])),
        Fault::HostPort { port, .. } => (Some(Value::Int(port)), one_of(Vec::new())),
        Fault::Capabilities { found, allowed } => (Some(Value::List(texts(found))), one_of(texts(allowed))),
        Fault::SeLinux { found, required } => {
            let allowed = required.map(|required| Allowed::OneOf(Vec::from_iter(filled(&required).map(Value::from))));
            (filled(&found).map(Value::from), allowed.or(Some(Allowed::NamespaceLevel)))
        }
        Fault::Seccomp { found, allowed }
        | Fault::FlexDriver { found, allowed }
        | Fault::VolumeType { found, allowed } => (Some(Value::Text(found)), one_of(texts(allowed))),
        Fault::UnsafeSysctl { found, .. } | Fault::ForbiddenSysctl { found, .. } => (Some(Value::Text(found)), None),
        Fault::MissingDefault(value) => (None, value.and_then(|value| one_of(vec![value]))),
    }
}

pub(super) fn finding(Violation { rule, path, container, fault }: Violation) -> Finding {
    let problem = problem(&fault, rule);
    let (found, allowed) = values(fault);
    Finding { container, found, allowed, ..Finding::new(rule, path, problem) }
}
