//! What may be granted on the word of a log or an event, which anyone can write. What the account already holds is
//! the only other evidence.

use anyhow::Result;
use clusterfit_policy::model::access::Verb;
use clusterfit_policy::model::grant::RBAC_GROUP;
use clusterfit_policy::text::is_shell_word;
use clusterfit_policy::{Permission, User};

use super::complaints::{Complaint, Source};
use super::rights::Rights;
use crate::diagnose::query::is_the_platforms;
use crate::diagnose::refusal::Need;
use crate::model::{Part, is_custom_group};
use crate::tools::api_server::Resource;

const READING: [Verb; 3] = [Verb::Get, Verb::List, Verb::Watch];
/// Without `use`, `bind`, `escalate` and their like, each of which leads to further rights.
const WRITING: [Verb; 5] = [Verb::Create, Verb::Update, Verb::Patch, Verb::Delete, Verb::DeleteCollection];
/// Whoever writes in these groups decides what others may do, or what the server answers.
const RULING_GROUPS: [&str; 8] = [
    RBAC_GROUP,
    "admissionregistration.k8s.io",
    "apiregistration.k8s.io",
    "authorization.openshift.io",
    "certificates.k8s.io",
    "machineconfiguration.openshift.io",
    "security.openshift.io",
    "user.openshift.io",
];
/// Whoever writes these can switch off Pod Security, or reach a node's files.
const RULING_RESOURCES: [&str; 3] = ["namespaces", "nodes", "persistentvolumes"];
/// Unlike `exec`, `proxy` and `token`, these lead to nobody's credentials.
const PLAIN_SUBRESOURCES: [&str; 5] = ["", "custom-host", "finalizers", "scale", "status"];
/// These are plain only among the account's own neighbours.
const SUBRESOURCES_AT_HOME: [&str; 2] = ["eviction", "log"];

/// None for what would give whoever has written the line more power, or a way into other namespaces.
pub fn modest(rights: &Rights<'_>, complaint: &Complaint<'_>, user: &User, need: &Need) -> Result<Option<Permission>> {
    let Some(verb) = READING.into_iter().chain(WRITING).find(|verb| verb.as_str() == need.verb) else {
        return Ok(None);
    };
    let (resource, subresource) = need.resource.split_once('/').unwrap_or((&need.resource, ""));
    let is_name = |text: &str| text.is_empty() || is_shell_word(text);
    if resource.is_empty() || ![&*need.group, resource, subresource, &need.name].into_iter().all(is_name) {
        return Ok(None);
    }
    let permission = |verb| Permission::new(verb, &need.group, resource, subresource, &need.namespace);
    let kind = rights.cluster.kinds.all().find(|it| it.group == need.group && it.plural == resource);
    let (home, is_reading) = (complaint.namespace(), READING.contains(&verb));
    let (is_at_home, is_namespaced) =
        (!home.is_empty() && need.namespace == home, kind.is_some_and(|it| it.namespaced));

    let is_ruling = !is_reading && (RULING_GROUPS.contains(&&*need.group) || RULING_RESOURCES.contains(&resource));
    let is_harmless = match subresource {
        "finalizers" => true,
        _ if is_ruling || need.group == "oauth.openshift.io" => false,
        "" if resource == "secrets" => {
            any(READING.into_iter().chain(WRITING), |it| rights.holds(user, &permission(it)))?
        }
        // A pod can mount any Secret of its namespace, and run as any account there.
        "" if kind.is_some_and(is_workload) && [Verb::Create, Verb::Update, Verb::Patch].contains(&verb) => {
            is_operator(rights, user, &need.namespace)?
        }
        _ => PLAIN_SUBRESOURCES.contains(&subresource) || (is_at_home && SUBRESOURCES_AT_HOME.contains(&subresource)),
    };
    if !is_harmless || is_at_home {
        return Ok(is_harmless.then(|| permission(verb)));
    }

    let is_trusted = rights.is_bound_in(user, &need.namespace);
    let reaches_the_platform = is_the_platforms(&need.namespace) || (need.namespace.is_empty() && is_namespaced);
    let may_reach = match complaint.source {
        Source::Log(_) if is_reading => {
            is_trusted || (!is_namespaced && rights.is_bound_in(user, home)) || is_operator(rights, user, home)?
        }
        Source::Log(_) => is_trusted && !reaches_the_platform,
        Source::Object(..) => is_trusted && is_reading,
    };
    Ok(may_reach.then(|| permission(verb)))
}

fn is_workload(kind: &Resource) -> bool {
    Part::of(&kind.group, &kind.kind) == Some(Part::Workload)
}

/// Whether the account already makes workloads in the namespace, or is in charge of a custom kind there.
fn is_operator(rights: &Rights<'_>, user: &User, namespace: &str) -> Result<bool> {
    let kinds = || rights.cluster.kinds.all();
    Ok(any(kinds().filter(|it| is_workload(it)), |it| rights.makes(user, it, namespace))?
        || any(kinds().filter(|it| is_custom_group(&it.group)), |it| rights.writes(user, it, "/status", namespace))?)
}

/// It asks no further after the first that fits, since each may cost a request.
fn any<T>(candidates: impl Iterator<Item = T>, fits: impl Fn(T) -> Result<bool>) -> Result<bool> {
    candidates.map(fits).find(|answer| !matches!(answer, Ok(false))).unwrap_or(Ok(false))
}
