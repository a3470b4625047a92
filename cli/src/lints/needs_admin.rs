//! `needs-admin`: objects that the person who is logged in may not apply.

use std::collections::HashMap;

use anyhow::{Result, anyhow};
use clusterfit_policy::decision::{Finding, Outcome, Report};
use clusterfit_policy::grant::Subject;
use clusterfit_policy::json::Path;
use clusterfit_policy::request::User;
use clusterfit_policy::rule::Rule;
use clusterfit_policy::text::Shown;
use serde_json::Value;

use crate::access::Question;
use crate::input::{Manifest, Stage};
use crate::judged::Reports;
use crate::offline::{ClusterObject, Fact, World};
use crate::options::Options;

pub(super) fn run(world: &World<'_>, options: &Options) -> Result<Reports> {
    if options.authority.is_none() || options.user.is_none() {
        return Ok(Reports::new());
    }
    let sender = World::sender(options);
    let existing = world.inventory.objects.iter().filter(|object| object.stage == Stage::Existing);
    let stored = HashMap::<_, _>::from_iter(existing.map(|object| (key(object), object.manifest)));
    let mut reports = Reports::new();
    for (position, object) in world.inventory.incoming() {
        // `rbac-escalation` covers these, and OLM creates what is inside a ClusterServiceVersion.
        let is_grant =
            matches!(world.inventory.facts.get(&position), Some(Fact::Role(_) | Fact::Binding(_) | Fact::Scc(_)));
        let is_olms = object.manifest.resource().kind == "ClusterServiceVersion"
            && object.manifest.identity.kind != "ClusterServiceVersion";
        if !is_grant && !is_olms {
            let report = judge(world, &sender, object, stored.get(&key(object)).copied())?;
            reports.extend(report.map(|report| (position, report)));
        }
    }
    Ok(reports)
}

fn key<'o>(object: &'o ClusterObject<'_>) -> (&'o str, &'o str, Option<&'o str>, &'o str) {
    let identity = &object.manifest.identity;
    (identity.group(), &identity.kind, object.namespace.as_deref(), &identity.name)
}

fn judge(
    world: &World<'_>,
    user: &User,
    object: &ClusterObject<'_>,
    stored: Option<&Manifest>,
) -> Result<Option<Report>> {
    let (group, kind, namespace, name) = key(object);
    let resource = &world.inventory.resource(group, kind).plural;
    let (verb, name) = if stored.is_some() { ("patch", name) } else { ("create", "") };
    // A request about a stored Namespace counts as one inside it.
    let within = namespace.unwrap_or(if (group, kind) == ("", "Namespace") { name } else { "" });
    let question = Question { user, verb, group, resource, namespace: within, name };
    if world.cluster.allows(&world.cluster.rbac, question, object.stage).map_err(|cause| anyhow!(cause))? {
        return Ok(None);
    }
    if let Some(stored) = stored
        && is_part_of(&serde_json::from_str(&object.manifest.json)?, &serde_json::from_str(&stored.json)?)
    {
        return Ok(None);
    }
    let place = namespace.map(|name| format!(" in namespace {}", Shown(name))).unwrap_or_default();
    let problem = format!("{} may not {verb} {}{place}", Subject::of(user), Shown(resource));
    let headline = format!("{} needs an admin", object.manifest.identity.describe());
    let report =
        Report::new(Outcome::Refused, headline, vec![Finding::new(Rule::NeedsAdmin, Path::default(), problem)]);
    Ok(Some(report.advice("have a cluster admin apply this object once, and leave it out of what you install")))
}

/// Applying an object that adds nothing to the stored one sends no request.
fn is_part_of(written: &Value, stored: &Value) -> bool {
    match (written, stored) {
        (Value::Null, _) => true,
        (Value::Object(members), _) => members.iter().all(|(key, member)| is_part_of(member, &stored[key])),
        (Value::Array(items), Value::Array(others)) => {
            items.len() == others.len() && items.iter().zip(others).all(|(item, other)| is_part_of(item, other))
        }
        _ => written == stored,
    }
}
