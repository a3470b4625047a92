//! One diagnosis for all the complaints that one grant cures.

use std::collections::BTreeSet;

use anyhow::Result;
use clusterfit_policy::text::{Shown, joined, list};
use clusterfit_policy::{Grant, Permission, Subject};

use super::complaints::{Complaint, Source};
use super::trace::{Lack, Missing};
use crate::diagnose::answer::{Diagnosis, Offer, Problem};
use crate::diagnose::refusal::{Ground, Need};

const SHOWN_EVIDENCE: usize = 3;
const ADDING: &str = "add the permission";
const CHECKING: &str = "check in the API server's audit log that it has sent the request, and in its makers' RBAC that \
                        it needs to; then add the rule yourself, or configure it to ask for less";
const UPSTREAM: &str = "The rule belongs in the operator's own RBAC, so tell its maintainers.";

/// It is about the first complaint's object.
fn with_evidence(complaints: &[&Complaint<'_>], problem: Problem, cause: String) -> Diagnosis {
    let mut diagnosis = Diagnosis::new(&complaints[0].object, problem, cause);
    diagnosis.evidence.extend(complaints.iter().take(SHOWN_EVIDENCE).map(|complaint| complaint.evidence.clone()));
    diagnosis
        .evidence
        .extend((complaints.len() > SHOWN_EVIDENCE).then(|| format!("and {} more", complaints.len() - SHOWN_EVIDENCE)));
    diagnosis
}

pub fn of_lacks(
    lacks: &[Lack],
    complaints: &[&Complaint<'_>],
    namespaces: &BTreeSet<String>,
    offer: impl Fn(&str, &[Grant]) -> Result<Offer>,
) -> Result<Diagnosis> {
    let namespace = namespaces.first().filter(|name| namespaces.len() == 1 && !name.is_empty());
    let grants = Vec::from_iter(lacks.iter().map(|Lack { subject, permission }| Grant {
        subject: subject.clone(),
        permission: Permission { namespace: namespace.cloned(), ..permission.clone() },
        names: BTreeSet::new(),
    }));
    let missing = list(grants.iter().map(|grant| format!("{} lacks {}", grant.subject, grant.permission)));
    let (problem, what) = match (&complaints[0].refusal.ground, &complaints[0].source) {
        (Ground::Subresource(it), Source::Log(_)) => (Problem::RbacSubresource, format!("cannot {}", it.purpose())),
        (Ground::Subresource(it), _) => {
            (Problem::RbacSubresource, format!("has a controller that cannot {}", it.purpose()))
        }
        (_, Source::Log(_)) => (Problem::OwnerReference, "cannot set owner references".to_owned()),
        (_, Source::Object(..)) => (Problem::OwnerReference, "does not get its children".to_owned()),
    };
    let mut diagnosis = with_evidence(complaints, problem, format!("{what}, because {missing}"));
    diagnosis.cures.push(offer(ADDING, &grants)?);
    if grants.len() > 1 {
        diagnosis.notes.push("The evidence fits each of these, so one of the rules may be enough.".into());
    }
    diagnosis.notes.push(UPSTREAM.into());
    Ok(diagnosis)
}

pub fn of_missing(
    subject: &Subject,
    missing: &BTreeSet<Missing>,
    complaints: &[&Complaint<'_>],
    offer: impl Fn(&str, &[Grant]) -> Result<Offer>,
) -> Result<Diagnosis> {
    let is_of_roles = complaints.iter().all(|it| matches!(it.refusal.ground, Ground::Escalation { .. }));
    let what = match (is_of_roles, &complaints[0].source) {
        (true, Source::Log(_)) => "cannot give a role what it does not hold itself",
        (true, _) => "does not get its role",
        (_, Source::Log(_)) => "is refused by the API server",
        (_, Source::Object(..)) => "has a controller that the API server refuses",
    };
    let cause = format!("{what}, because {subject} lacks {}", described(missing.iter()));
    let mut diagnosis = with_evidence(complaints, Problem::MissingPermission, cause);
    let grants = Grant::merge(missing.iter().filter_map(|it| {
        let names = (!it.need.name.is_empty()).then(|| it.need.name.clone()).into_iter().collect();
        Some(Grant { subject: subject.clone(), permission: it.permission.clone()?, names })
    }));
    if !grants.is_empty() {
        diagnosis.cures.push(offer(ADDING, &grants)?);
    }
    let withheld = Vec::from_iter(missing.iter().filter(|it| it.permission.is_none()));
    if !withheld.is_empty() {
        diagnosis.notes.push(format!(
            "No command grants {}: that leads to more power, and anyone can write such a line.",
            described(withheld.into_iter())
        ));
        diagnosis.cures.push(Offer::advice(CHECKING));
    }
    if missing.iter().any(|it| !it.is_confirmed) {
        diagnosis.notes.push("You may not ask the server whether it still lacks all of that.".into());
    }
    if subject.is_default_account() {
        diagnosis.notes.push("Every pod that names no account runs as default, so better give it its own.".into());
    }
    Ok(diagnosis)
}

/// Such as `list and watch on configmaps in namespace shop`.
fn described<'m>(missing: impl Iterator<Item = &'m Missing>) -> String {
    let needs = Vec::from_iter(BTreeSet::from_iter(missing.map(|it| &it.need)));
    let thing = |Need { namespace, group, resource, name, .. }: &Need| {
        let part = |text: &str, words: &dyn Fn(Shown<'_>) -> String| (!text.is_empty()).then(|| words(Shown(text)));
        format!(
            "{}{}{} {}",
            Shown(resource),
            part(group, &|group| format!(" ({group})")).unwrap_or_default(),
            part(name, &|name| format!(" named {name}")).unwrap_or_default(),
            part(namespace, &|namespace| format!("in namespace {namespace}")).unwrap_or("cluster-wide".into()),
        )
    };
    list(needs.chunk_by(|one, other| thing(one) == thing(other)).map(|needs| {
        let verbs = Vec::from_iter(needs.iter().map(|need| Shown(&need.verb).to_string()));
        format!("{} on {}", joined(&verbs), thing(needs[0]))
    }))
}
