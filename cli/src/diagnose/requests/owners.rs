//! Owner-reference errors. The API server names neither the owner nor the sender: an event shows the one, a log the
//! other, and RBAC has to tell the rest.

use std::collections::BTreeSet;

use anyhow::Result;
use clusterfit_policy::model::access::Verb;
use clusterfit_policy::model::kinds::split_api_version;
use clusterfit_policy::text::{Shown, list};
use clusterfit_policy::{Permission, Subject, User};

use super::complaints::{Complaint, Source};
use super::rights::{Rights, keep, narrow};
use super::trace::{Lack, Trace};
use crate::diagnose::answer::Problem;
use crate::diagnose::refusal::OwnerError;
use crate::model::is_custom_group;
use crate::tools::api_server::Resource;

pub fn trace(rights: &Rights<'_>, complaint: &Complaint<'_>, error: &OwnerError) -> Result<Trace> {
    let (namespace, child) = (complaint.namespace(), rights.child(complaint));
    let (verb, suffix, resources) = match (error, &complaint.source) {
        (OwnerError::UnknownKind { api_version, kind }, _) => return Ok(of_unknown_kind(rights, api_version, kind)),
        (OwnerError::Delete, Source::Object(..)) => (Verb::Delete, "", Vec::from_iter(child)),
        // Only one who may write the object gets as far as this refusal.
        (OwnerError::Delete, Source::Log(user)) => {
            (Verb::Delete, "", keep(&Vec::from_iter(child), |it| rights.makes(user, it, namespace))?)
        }
        (_, Source::Object(owner, _)) => (Verb::Update, "/finalizers", vec![*owner]),
        (_, Source::Log(user)) => {
            (Verb::Update, "/finalizers", owners(rights, user, complaint.text, child, namespace)?)
        }
    };
    let senders = rights.senders(complaint, child)?;
    if senders.is_empty() || resources.is_empty() {
        return Ok(Trace::advising(
            Problem::OwnerReference,
            "is held up by an owner reference that the API server refuses, and what you may read does not show whose it is",
            "have a cluster admin run `clusterfit why -A`; the operator's service account needs update on its owner's \
             /finalizers, or delete on an object that it adopts",
        ));
    }
    let mut lacks = Vec::new();
    let mut is_cluster_wide = false;
    for resource in &resources {
        // Of senders that cannot be told apart, the one that has the rule is taken to be the real one.
        if keep(&senders, |user| rights.may(user, verb.as_str(), resource, suffix, namespace))?.is_empty() {
            let permission =
                Permission::new(verb, &resource.group, &resource.plural, suffix.trim_start_matches('/'), "");
            lacks
                .extend(senders.iter().map(|user| Lack { subject: Subject::of(user), permission: permission.clone() }));
            // A log does not say in which namespace the operator was working.
            let may_be_elsewhere =
                matches!(complaint.source, Source::Log(_)) && rights.may(senders[0], "watch", resource, "", "")?;
            is_cluster_wide |= !resource.namespaced || child.is_some_and(|child| !child.namespaced) || may_be_elsewhere;
        }
    }
    if lacks.is_empty() {
        let held = list(resources.iter().map(|resource| format!("{}{suffix}", resource.plural)));
        return Ok(Trace::Settled(format!(
            "has had an owner-reference error, but its controller may {verb} {held} now. If the error goes on, it is \
             about another kind"
        )));
    }
    Ok(Trace::Lacks(lacks, if is_cluster_wide { String::new() } else { namespace.to_owned() }))
}

fn of_unknown_kind(rights: &Rights<'_>, api_version: &str, kind: &str) -> Trace {
    let (group, version) = split_api_version(api_version);
    let owner = format!("{} in {}", Shown(kind), Shown(api_version));
    match rights.cluster.kinds.find(group, kind) {
        Ok(Some(it)) if it.versions.iter().any(|served| served == version) => {
            Trace::Settled(format!("has had an owner-reference error, but the cluster serves {owner} now"))
        }
        Err(failure) => Trace::advising(
            Problem::OwnerReference,
            format!("is held up by a reference to the owner kind {owner}, and {failure}"),
            "have a cluster admin bring that server back",
        ),
        Ok(_) => Trace::advising(
            Problem::OwnerReference,
            format!("is held up by a reference to the owner kind {owner}, which the cluster does not serve"),
            "install that kind's CRD, or correct the apiVersion and kind that the operator writes",
        ),
    }
}

/// The kinds that may be the owner in a line of this account's log: those that it names, or else those that it reconciles.
fn owners<'r>(
    rights: &Rights<'r>,
    user: &User,
    line: &str,
    child: Option<&Resource>,
    namespace: &str,
) -> Result<Vec<&'r Resource>> {
    let words = BTreeSet::from_iter(line.split(|c: char| !c.is_ascii_alphanumeric()).map(str::to_ascii_lowercase));
    let kinds = Vec::from_iter(rights.cluster.kinds.all().filter(|it| it.is_searchable()));
    let watched = |resource| rights.may(user, "watch", resource, "", namespace);

    // controller-runtime states the kind. Any other line has words such as `namespace` for other reasons.
    let stated = line
        .split_once("controllerKind")
        .and_then(|(_, rest)| rest.split(|c: char| !c.is_ascii_alphanumeric()).find(|it| !it.is_empty()));
    let by_statement = keep(&kinds, |it| Ok(Some(&*it.kind) == stated && watched(it)?))?;
    if !by_statement.is_empty() {
        return Ok(by_statement);
    }
    let others = keep(&kinds, |it| Ok(is_custom_group(&it.group) && Some(it) != child))?;
    let by_name = keep(&others, |it| Ok(words.contains(&it.kind.to_ascii_lowercase()) && watched(it)?))?;
    let candidates = if by_name.is_empty() { keep(&others, watched)? } else { by_name };
    let candidates = narrow(candidates, |it| rights.writes(user, it, "/status", namespace))?;
    // A cluster-scoped child can only have a cluster-scoped owner.
    narrow(candidates, |it| Ok(!it.namespaced && child.is_some_and(|child| !child.namespaced)))
}
