//! `needs-admin`: objects that their sender may not apply.

use anyhow::{Result, anyhow};
use clusterfit_policy::json::Path;
use clusterfit_policy::text::Shown;
use clusterfit_policy::{Finding, Outcome, Rule, Subject, User};

use super::sender::{Knowledge, PASS_ROLES, is_unchanged};
use crate::cluster::{ClusterObject, Fact, World};
use crate::model::{Manifest, Options, Question, Report, Reports};

pub(super) fn run(world: &World<'_>, options: &Options) -> Result<Reports> {
    let sender = World::sender(options);
    let Some(knowledge) =
        options.user.as_ref().and_then(|_| Knowledge::of(world, options, world.stored_bindings_of(&sender)))
    else {
        return Ok(Reports::new());
    };
    let stored = world.inventory.stored();
    let mut reports = Reports::new();
    for (position, object) in world.inventory.incoming() {
        // `rbac-escalation` covers these, and OLM creates what is inside a ClusterServiceVersion.
        let is_grant =
            matches!(world.inventory.facts.get(&position), Some(Fact::Role(_) | Fact::Binding(_) | Fact::Scc(_)));
        let is_olms = object.manifest.resource().kind == "ClusterServiceVersion"
            && object.manifest.identity.kind != "ClusterServiceVersion";
        if !is_grant && !is_olms && world.is_served(position) {
            let report = judge(world, &sender, knowledge, object, stored.get(&object.key()).copied())?;
            reports.extend(report.map(|report| (position, report)));
        }
    }
    Ok(reports)
}

fn judge(
    world: &World<'_>,
    user: &User,
    knowledge: Knowledge,
    object: &ClusterObject<'_>,
    stored: Option<&Manifest>,
) -> Result<Option<Report>> {
    let (group, kind, namespace, name) = object.key();
    let resource = &world.inventory.resource(group, kind).plural;
    let (verb, name) = if stored.is_some() { ("patch", name) } else { ("create", "") };
    // A request about a stored Namespace counts as one inside it.
    let within = namespace.unwrap_or(if (group, kind) == ("", "Namespace") { name } else { "" });
    let question = Question { user, verb, group, resource, namespace: within, name };
    if world.cluster.allows(&world.cluster.rbac, question, object.stage).map_err(|cause| anyhow!(cause))? {
        return Ok(None);
    }
    if let Some(stored) = stored
        && is_unchanged(object.manifest, stored)?
    {
        return Ok(None);
    }
    let place = namespace.map(|name| format!(" in namespace {}", Shown(name))).unwrap_or_default();
    let is_certain = knowledge.is_enough_for(object);
    let (outcome, needs, may_not) = match is_certain {
        true => (Outcome::Refused, "needs", "may not"),
        false => (Outcome::Warned, "may need", "is not known to be allowed to"),
    };
    let problem = format!("{} {may_not} {verb} {}{place}", Subject::of(user), Shown(resource));
    let headline = format!("{} {needs} an admin", object.manifest.identity.describe());
    let report = Report::new(outcome, headline, vec![Finding::new(Rule::NeedsAdmin, Path::default(), problem)])
        .advice("have a cluster admin apply this object once, and leave it out of what you install");
    Ok(Some(if is_certain { report } else { report.advice(PASS_ROLES) }))
}
