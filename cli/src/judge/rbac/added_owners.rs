//! A blocking owner that a webhook gives to a new Namespace, and that the sender may not finalize.

use anyhow::{Result, anyhow};
use clusterfit_policy::json::Path;
use clusterfit_policy::text::{Shown, is_shell_word, list};
use clusterfit_policy::{Access, Finding, Grant, Outcome, Permission, Rule, Subject, User};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;

use crate::cluster::World;
use crate::model::{AddedOwners, Cure, Options, OwnerName, Question, Report, Reports, Stage};

const UNBLOCK: &str = "have the clusterfit policy repair such references, so that nobody needs more RBAC";

pub(super) fn run(world: &World<'_>, options: &Options) -> Result<Reports> {
    let sender = World::sender(options);
    let mut reports = Reports::new();
    for (position, object) in world.inventory.incoming().filter(|(_, it)| it.manifest.identity.is("", "Namespace")) {
        let identity = &object.manifest.identity;
        let (problem, cure) = match options.added_owners.get(&identity.name) {
            None => continue,
            Some(AddedOwners::Seen(owners)) => match denied(world, &sender, owners)?.into_iter().next() {
                Some((owner, access)) => named(owner, &access),
                None => continue,
            },
            Some(AddedOwners::Refused(others)) => match &denied(world, &sender, others)?[..] {
                [(owner, access)] if others.len() == 1 => named(owner, access),
                candidates => unnamed(&sender, candidates),
            },
        };
        let headline = format!("{} is refused over its owner references", identity.describe());
        let report = Report::new(
            Outcome::Refused,
            headline,
            vec![Finding::new(Rule::OwnerFinalizers, Path::default(), problem)],
        );
        reports.push((position, report.cure(cure).advice(UNBLOCK)));
    }
    Ok(reports)
}

fn denied<'o>(
    world: &World<'_>,
    user: &User,
    owners: &'o [OwnerReference],
) -> Result<Vec<(&'o OwnerReference, Access)>> {
    let mut denied = Vec::new();
    for owner in owners {
        let OwnerName { kind, group } = &OwnerName::of(owner);
        let permission = Permission::update_finalizers(group, &world.inventory.resource(group, kind).plural, "");
        let resource = &permission.rule_resource();
        let question = Question { user, verb: "update", group, resource, namespace: "", name: &owner.name };
        if !world.cluster.allows(&world.cluster.rbac, question, Stage::Install).map_err(|cause| anyhow!(cause))? {
            denied.push((owner, Access::new(user, permission, &owner.name)));
        }
    }
    Ok(denied)
}

fn named(owner: &OwnerReference, access: &Access) -> (String, Cure) {
    let (kind, name, sender) = (Shown(&owner.kind), Shown(&owner.name), Subject::of(&access.user));
    let problem = format!("a webhook makes {kind} {name} its blocking owner, but {sender} lacks {}", access.permission);
    (problem, Cure::permitting(vec![Grant::answering(access)]))
}

fn unnamed(sender: &User, candidates: &[(&OwnerReference, Access)]) -> (String, Cure) {
    let mut problem = format!("a webhook gives it a blocking owner that {} may not finalize", Subject::of(sender));
    if !candidates.is_empty() {
        let names = candidates.iter().map(|(owner, _)| format!("{} {}", Shown(&owner.kind), Shown(&owner.name)));
        problem += &format!("; other namespaces belong to {}", list(names));
    }
    let user = if is_shell_word(&sender.name) { &sender.name } else { "USER" };
    let advice =
        format!("ask a cluster admin to run `clusterfit grant --live --as {user}` on this file, which names the owner");
    (problem, Cure::advice(advice))
}
