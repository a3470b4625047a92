//! Ranks the ways out of a refusal: change the manifest, keep the IDs in a user namespace, and only then grant.

use super::case::Case;
use super::kubelet::certain_faults;
use super::least_grant::LeastGrant;
use super::plan::{Plan, Repair};
use super::selection::Selection;
use super::user_namespace::has_unknown_file_system;
use super::widening::widened;
use crate::decision::SccKey;
use crate::lookup::Lookup;
use crate::model::pod::Pod;
use crate::model::profile::Profile;
use crate::model::scc::Scc;
use crate::verdict::cures::{Cure, Obstacle};

/// `own` are the usable SCCs that someone has written, the closest first.
pub(super) fn ranked<'c>(
    selection: &'c Selection<'c>,
    case: Case<'c>,
    plans: &[Plan<'_>],
    own: &[&Profile<'_>],
    has_fields_at_fault: bool,
) -> Lookup<Vec<Cure>> {
    let pod = case.pod;
    let mut cures = Vec::new();
    for plan in plans {
        match (&plan.repair, &plan.obstacle) {
            (Repair::DropIds(removals), None) => cures.insert(0, Cure::Remove(removals.described(pod))),
            (Repair::DropIds(_), Some(obstacle)) => cures.extend(way_around(obstacle, pod)),
            (Repair::UserNamespace, _) => cures.push(Cure::UserNamespace {
                profile: plan.winner.profile.name.to_owned(),
                has_claim: has_unknown_file_system(pod),
            }),
        }
    }
    if cures.is_empty() && has_fields_at_fault {
        cures.push(Cure::Comply);
    }
    // No SCC helps a pod that no node starts.
    if selection.context.options.follows_pods_to_the_node && certain_faults(pod).next().is_some() {
        return Ok(cures);
    }
    let has_free_removal = matches!(cures.first(), Some(Cure::Remove(_)));
    cures.extend(own.iter().find_map(|profile| one_line_of(selection, pod, profile.scc?)));
    cures.extend(LeastGrant { selection, case }.cures(has_free_removal)?);
    Ok(cures)
}

fn way_around(obstacle: &Obstacle, pod: Pod<'_>) -> Option<Cure> {
    match obstacle {
        Obstacle::Root => {
            let sets_owner = pod.spec.init_containers.iter().find(|container| {
                let runs =
                    |program| [container.command, container.args].iter().any(|words| words.text().contains(program));
                pod.uid_of(container) == Some(0) && (runs("chown") || runs("chmod"))
            });
            sets_owner.map(|container| Cure::DropInitContainer(container.name.to_string()))
        }
        Obstacle::ForeignId(_) => Some(Cure::RestoreRange),
        Obstacle::PodWithClaim | Obstacle::StoredWithClaim => Some(Cure::ChangeOwnerOfData),
        _ => None,
    }
}

/// The change of the SCC, if a single key of it keeps the pod out.
fn one_line_of(selection: &Selection<'_>, pod: Pod<'_>, scc: &Scc) -> Option<Cure> {
    let (before, after) = (scc.fields(), widened(selection, pod, scc)?.fields());
    let changed = after.iter().filter(|field| !before.contains(field)).map(|(key, value)| (*key, Some(value.clone())));
    let removed =
        before.iter().filter(|(key, _)| after.iter().all(|(kept, _)| kept != key)).map(|(key, _)| (*key, None));
    let mut changes = changed.chain(removed);
    let (key, value) = changes.next().filter(|_| changes.next().is_none())?;
    Some(Cure::WidenScc { line: SccKey { scc: scc.name.as_ref().to_owned(), key }, value })
}
