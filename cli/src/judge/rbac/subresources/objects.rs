//! The objects of the input that their sender may not send, for a field that they have.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow};
use clusterfit_policy::MAX_FINDINGS;
use clusterfit_policy::{Finding, Grant, Outcome, Rule, Subject, User};

use super::fields::{Demand, Sending, demands};
use super::networks::Networks;
use crate::cluster::{ClusterObject, World};
use crate::judge::rbac::sender::{Knowledge, PASS_ROLES, is_unchanged};
use crate::model::{Cure, Options, Report, Reports, Subresource};

pub(super) fn run(world: &World<'_>, options: &Options, networks: &Networks) -> Result<Reports> {
    if options.user.is_none() {
        return Ok(Reports::new());
    }
    let (user, stored) = (&World::sender(options), world.inventory.stored());
    // An operator's RBAC is mostly in the input, beside what it is to send.
    let knowledge = Knowledge::of(world, options, world.bindings_of(user).map(|(_, binding)| binding));
    let mut reports = Reports::new();
    for (position, object) in world.inventory.incoming().filter(|(_, it)| Subresource::guarding(it.manifest).is_some())
    {
        let stored = stored.get(&object.key()).copied();
        if stored.map(|stored| is_unchanged(object.manifest, stored)).transpose()? == Some(true) {
            continue;
        }
        let demands = demands(object.manifest, stored.map_or(Sending::New, Sending::Over), networks);
        let Some(member) = demands.first().map(|demand| demand.member) else { continue };
        let has = |member: Subresource| {
            let name = if member.is_asked_by_name() { object.manifest.identity.name.as_str() } else { "" };
            let permission = member.permission(object.namespace.as_deref().unwrap_or_default());
            world.cluster.has(user, &permission, name, object.stage).map_err(|cause| anyhow!(cause))
        };
        let is_passed = match member {
            // Whoever has a stock role for writing Routes has this too.
            Subresource::RouteHost if knowledge.is_none() && user.as_service_account().is_none() => true,
            Subresource::RouteHost if stored.is_some() => has(member)? || has(Subresource::RouteHostChange)?,
            _ => has(member)?,
        };
        if !is_passed {
            let is_certain = knowledge.is_some_and(|knowledge| knowledge != Knowledge::Partial);
            reports.push((position, report(object, user, member, demands, is_certain)));
        }
    }
    Ok(reports)
}

fn report(
    object: &ClusterObject<'_>,
    user: &User,
    member: Subresource,
    demands: Vec<Demand>,
    is_certain: bool,
) -> Report {
    let (subject, permission) = (Subject::of(user), member.permission(object.namespace.as_deref().unwrap_or_default()));
    let (outcome, verdict, lacks) = match is_certain {
        true => (Outcome::Refused, "is", "lacks"),
        false => (Outcome::Warned, "may be", "is not known to have"),
    };
    let unlisted = demands.len().saturating_sub(MAX_FINDINGS);
    let finding = |Demand { path, fact, .. }| {
        Finding::new(Rule::RbacSubresource, path, format!("{fact}, but {subject} {lacks} {permission}"))
    };
    let findings = demands.into_iter().take(MAX_FINDINGS).map(finding).collect();
    let headline = format!("{} {verdict} refused", object.manifest.identity.describe());
    let grant = Cure::permitting(vec![Grant { subject, permission, names: BTreeSet::new() }]);
    let report = Report { unlisted, ..Report::new(outcome, headline, findings) }.cure(grant).advice(way_around(member));
    if is_certain { report } else { report.advice(PASS_ROLES) }
}

fn way_around(member: Subresource) -> &'static str {
    match member {
        Subresource::RouteHost => {
            "leave out the host and the certificates, so that the router supplies its own; spec.subdomain is open to all"
        }
        Subresource::RouteHostChange => "delete the Route, and create it anew",
        Subresource::RestrictedEndpoints | Subresource::RestrictedEndpointSlices => {
            "reach pods through a Service with a selector, and another Service through one of the type ExternalName"
        }
        Subresource::ExternalIps => {
            "use a Service of the type LoadBalancer, or have a cluster admin allow the address in the Network's \
             spec.externalIP.policy"
        }
        _ => "use another build strategy",
    }
}
