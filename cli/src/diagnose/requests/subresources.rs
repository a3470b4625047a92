//! A field that OpenShift lets only some senders set. Its refusal names neither the sender nor the permission.

use anyhow::Result;
use clusterfit_policy::Subject;

use super::complaints::Complaint;
use super::rights::{Rights, keep};
use super::trace::{Lack, Trace};
use crate::diagnose::answer::Problem;
use crate::model::Subresource;

pub fn trace(rights: &Rights<'_>, complaint: &Complaint<'_>, member: Subresource) -> Result<Trace> {
    let (group, plurals) = member.guarded();
    for child in rights.cluster.kinds.all().filter(|it| it.group == group && plurals.contains(&&*it.plural)) {
        let namespace = rights.workplace(complaint, child)?;
        // Only one who may send such an object at all gets as far as this refusal.
        let senders = keep(&rights.senders(complaint, Some(child))?, |user| rights.makes(user, child, namespace))?;
        if senders.is_empty() {
            continue;
        }
        let permission = member.permission(namespace);
        if !keep(&senders, |user| rights.holds(user, &permission))?.is_empty() {
            return Ok(Trace::Settled(format!("has been refused a request, but its controller has {permission} now")));
        }
        let lacks = senders.iter().map(|user| Lack { subject: Subject::of(user), permission: member.permission("") });
        return Ok(Trace::Lacks(lacks.collect(), permission.namespace.unwrap_or_default()));
    }
    let cause = format!(
        "is held up by a sender that may not {}, and what you may read does not show who that is",
        member.purpose()
    );
    let advice = format!(
        "have a cluster admin run `clusterfit why -A`; the sender needs {}",
        member.permission(complaint.namespace())
    );
    Ok(Trace::advising(Problem::RbacSubresource, cause, &advice))
}
