//! Explains a refusal where the input does grant an SCC, but Helm's order keeps the grant from counting.

use clusterfit_policy::decision::{Remedy, Report};
use clusterfit_policy::grant::{Grant, Subject};
use clusterfit_policy::request::User;
use clusterfit_policy::text::Shown;

use crate::access::Question;
use crate::input::Stage;
use crate::offline::{ClusterObject, World};

pub(super) fn explain_untimely_grants(world: &World<'_>, object: &ClusterObject<'_>, reports: &mut [Report]) {
    for report in reports {
        let note = report.remedies.iter().flat_map(Remedy::grants).find_map(|grant| explain(world, object, grant));
        report.notes.extend(note);
    }
}

fn explain(world: &World<'_>, object: &ClusterObject<'_>, grant: &Grant) -> Option<String> {
    let (Subject::ServiceAccount { namespace, name }, scc) = (&grant.subject, grant.scc()?) else { return None };
    let account = User::service_account(namespace, name).authenticated();
    let granting = world.cluster.rbac.granting_objects(Question::use_scc(&account, namespace, scc))?;
    let mut granting = granting.into_iter().flatten().map(|position| &world.inventory.objects[position]);
    let absent = granting.find(|grant| object.stage.moments().any(|moment| !grant.stage.is_there_at(moment)))?;
    let why = match (absent.stage, object.stage) {
        (Stage::Hook(_), Stage::Hook(_)) => "Helm runs the hooks of an event one at a time, by weight and then by name",
        (Stage::Hook(_), _) => "It is a Helm hook that either does not run at installation or is deleted afterwards",
        _ => "Helm creates the release after its pre-install hooks, and deletes it before its post-delete hooks",
    };
    let grant = absent.manifest.identity.describe();
    Some(format!("{grant} would allow {}, but it does not exist when these pods are created. {why}.", Shown(scc)))
}
