//! RBAC's own refusals, which name the sender and the permission. Anyone can write such a line into a log or an event,
//! so the server is asked again, and only a modest grant is offered.

use anyhow::Result;
use clusterfit_policy::model::access::Verb;
use clusterfit_policy::model::grant::RBAC_GROUP;
use clusterfit_policy::text::{Shown, is_shell_word};
use clusterfit_policy::{Permission, Subject, User};

use super::complaints::{Complaint, Source};
use super::rights::Rights;
use super::trace::{Missing, Trace};
use crate::diagnose::answer::Problem;
use crate::diagnose::query::is_the_platforms;
use crate::diagnose::refusal::Need;
use crate::model::Question;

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
const PLAIN_SUBRESOURCES: [&str; 4] = ["", "finalizers", "scale", "status"];

pub fn of_request(rights: &Rights<'_>, complaint: &Complaint<'_>, sender: &str, needs: &[Need]) -> Result<Trace> {
    let Some(user) = own_account(rights, complaint, sender)? else { return Ok(of_a_stranger(sender)) };
    let mut missing = Vec::new();
    for need in needs {
        if rights.is_closed(&need.namespace) {
            return Ok(Trace::Moot);
        }
        let Need { namespace, group, resource, name, verb } = need;
        let answer = rights.allows_now(Question { user: &user, verb, group, resource, namespace, name })?;
        missing.extend((answer != Some(true)).then(|| Missing {
            need: need.clone(),
            permission: modest(rights, complaint, &user, need),
            is_confirmed: answer.is_some(),
        }));
    }
    Ok(match missing.is_empty() {
        true => Trace::Settled(format!("has been refused a request, but {} may send it now", Subject::of(&user))),
        false => Trace::Forbids(Subject::of(&user), missing),
    })
}

/// The cure is to hold what the role gives, which is far less than `escalate` or `bind`.
pub fn of_role(rights: &Rights<'_>, complaint: &Complaint<'_>, sender: &str, needs: &[Need]) -> Result<Trace> {
    let Some(user) = own_account(rights, complaint, sender)? else { return Ok(of_a_stranger(sender)) };
    let Some(child) = rights.child(complaint).filter(|_| !needs.is_empty()) else {
        let cause = format!("is held up by a role that gives more than {} holds", Subject::of(&user));
        let advice = "give that account the role's rules, which the whole message lists";
        return Ok(Trace::advising(Problem::MissingPermission, cause, advice));
    };
    let namespace = rights.workplace(complaint, child)?;
    if rights.may(&user, "escalate", child, "", namespace)? {
        return Ok(Trace::Settled(format!("has been refused a role, but {} may escalate now", Subject::of(&user))));
    }
    let needs = needs.iter().map(|need| Need { namespace: namespace.to_owned(), ..need.clone() });
    of_request(rights, complaint, sender, &Vec::from_iter(needs))
}

/// The sender, if it is the account of the pod that has logged, or one that may be the object's controller.
fn own_account(rights: &Rights<'_>, complaint: &Complaint<'_>, sender: &str) -> Result<Option<User>> {
    let named = User { name: sender.to_owned(), groups: Vec::new() };
    let Some((home, name)) = named.as_service_account().filter(|_| is_shell_word(sender)) else { return Ok(None) };
    let user = User::service_account(home, name).authenticated();
    let is_own = match &complaint.source {
        Source::Log(own) => own.name == user.name,
        Source::Object(resource, _) => rights.reads(&user, resource, complaint.namespace())?,
    };
    Ok(is_own.then_some(user))
}

fn of_a_stranger(sender: &str) -> Trace {
    Trace::Settled(format!("tells of a refusal of {}, who does not run it, so no grant is offered", Shown(sender)))
}

/// None for what would let whoever has written the line reach into other namespaces, or rule the cluster.
fn modest(rights: &Rights<'_>, complaint: &Complaint<'_>, user: &User, need: &Need) -> Option<Permission> {
    let verb = READING.into_iter().chain(WRITING).find(|verb| verb.as_str() == need.verb)?;
    let (resource, subresource) = need.resource.split_once('/').unwrap_or((&need.resource, ""));
    let is_name = |text: &str| text.is_empty() || is_shell_word(text);
    if resource.is_empty() || ![&*need.group, resource, subresource, &need.name].into_iter().all(is_name) {
        return None;
    }
    let is_reading = READING.contains(&verb);
    let is_namespaced =
        rights.cluster.kinds.all().any(|it| it.group == need.group && it.plural == resource && it.namespaced);
    let reaches_the_platform = is_the_platforms(&need.namespace) || (need.namespace.is_empty() && is_namespaced);
    let is_ruling = !is_reading
        && (reaches_the_platform || RULING_GROUPS.contains(&&*need.group) || RULING_RESOURCES.contains(&resource));
    let is_telling = resource == "secrets" || need.group == "oauth.openshift.io";
    let is_plain = !is_ruling && !is_telling && PLAIN_SUBRESOURCES.contains(&subresource);
    let is_at_home = !need.namespace.is_empty()
        && need.namespace == complaint.namespace()
        && (is_reading || resource != "namespaces");
    let is_trusted = rights.is_bound_in(user, &need.namespace);
    let is_modest = is_at_home
        || is_plain
            && match complaint.source {
                Source::Log(_) => is_reading || is_trusted,
                Source::Object(..) => is_reading && is_trusted,
            };
    is_modest.then(|| Permission::new(verb, &need.group, resource, subresource, &need.namespace))
}
