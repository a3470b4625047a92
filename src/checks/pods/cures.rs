//! Ranks the ways out of a refusal: change the manifest, keep the IDs in a user namespace, and only then grant.
//! Beside a volume that may hold data, the cures that leave the IDs as they are come first.

use super::case::Case;
use super::guards::{data_volume, regroups_data};
use super::kubelet::certain_faults;
use super::least_grant::LeastGrant;
use super::necessities::Necessities;
use super::owner_setters;
use super::plan::{Plan, Repair};
use super::selection::Selection;
use super::user_namespace::has_unknown_file_system;
use super::widening::widened;
use crate::cure::Cure;
use crate::cure::SccKey;
use crate::lookup::Lookup;
use crate::model::hazard::Hazard;
use crate::model::pod::Pod;
use crate::model::profile::Profile;
use crate::model::rule::Rule;
use crate::model::scc::Scc;
use crate::verdict::repairs::Obstacle;
use crate::verdict::violations::Violation;

/// `own` are the usable SCCs that someone has written, the closest first.
pub(super) fn ranked<'c>(
    selection: &'c Selection<'c>,
    case: Case<'c>,
    plans: &[Plan<'_>],
    own: &[&Profile<'_>],
    violations: &[Violation],
) -> Lookup<Vec<Cure>> {
    let pod = case.pod;
    let is_about_an_id = |it: &Violation| {
        matches!(it.rule, Rule::RunAsUser | Rule::RunAsGroup | Rule::FsGroup | Rule::SupplementalGroups)
    };
    let owner_setters = owner_setters::to_drop(selection, case)?;
    let changes_ids = !owner_setters.is_empty() || violations.iter().any(is_about_an_id);
    let risks_data = changes_ids && data_volume(selection, pod).is_some();
    let mut cures = Vec::new();
    for plan in plans {
        match (&plan.repair, &plan.obstacle) {
            (Repair::DropIds(removals), None) => {
                let only = removals.iter().next().filter(|_| removals.count() == 1).map(|it| it.described(pod).rule);
                cures.insert(0, Cure::Remove { edits: removals.edits(pod), only });
            }
            (Repair::DropIds(removals), Some(Obstacle::Hazard(Hazard::Data(_)))) => {
                cures.push(Cure::RemoveDespiteData(removals.edits(pod)));
            }
            (Repair::DropIds(_), Some(obstacle)) => cures.extend(way_around(obstacle)),
            (Repair::UserNamespace, _) => cures.push(Cure::UserNamespace {
                edits: plan.repair.edits(pod),
                profile: plan.winner.profile.name.to_owned(),
                has_claim: has_unknown_file_system(pod),
                regroups_data: regroups_data(selection, pod, plan.winner.profile),
            }),
        }
    }
    if !owner_setters.is_empty() {
        cures.push(Cure::DropInitContainers { names: owner_setters, risks_data });
    }
    if cures.is_empty() && !violations.is_empty() {
        cures.push(if risks_data { Cure::ComplyDespiteData } else { Cure::Comply });
    }
    // No SCC helps a pod that no node starts.
    if selection.context.options.follows_pods_to_the_node && certain_faults(pod).next().is_some() {
        return Ok(cures);
    }
    let has_free_removal = matches!(cures.first(), Some(Cure::Remove { .. }));
    let needs = Necessities::of(selection, pod);
    let mut harmless = own.iter().filter(|profile| !regroups_data(selection, pod, profile));
    cures.extend(harmless.find_map(|profile| one_line_of(selection, pod, profile.scc?, needs)));
    cures.extend(LeastGrant { selection, case, needs }.cures(has_free_removal)?);
    if risks_data {
        cures.sort_by_key(DataRisk::of);
    }
    Ok(cures)
}

/// What a cure may do to existing data.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum DataRisk {
    None,
    MayNotMount,
    OtherIds,
}

impl DataRisk {
    fn of(cure: &Cure) -> Self {
        match cure {
            Cure::UserNamespace { .. } => Self::MayNotMount,
            Cure::RemoveDespiteData(_) | Cure::ComplyDespiteData | Cure::DropInitContainers { .. } => Self::OtherIds,
            _ => Self::None,
        }
    }
}

fn way_around(obstacle: &Obstacle) -> Option<Cure> {
    match obstacle {
        Obstacle::ForeignId(_) => Some(Cure::RestoreRange),
        Obstacle::PodWithClaim | Obstacle::StoredWithClaim => Some(Cure::ChangeOwnerOfData),
        _ => None,
    }
}

/// The change of the SCC, if a single key of it keeps the pod out.
fn one_line_of(selection: &Selection<'_>, pod: Pod<'_>, scc: &Scc, needs: Necessities) -> Option<Cure> {
    let wider = widened(selection, pod, scc).filter(|wider| needs.are_left_by(&Profile::of_scc(wider)))?;
    let (before, after) = (scc.fields(), wider.fields());
    let changed = after.iter().filter(|field| !before.contains(field)).map(|(key, value)| (*key, Some(value.clone())));
    let removed =
        before.iter().filter(|(key, _)| after.iter().all(|(kept, _)| kept != key)).map(|(key, _)| (*key, None));
    let mut changes = changed.chain(removed);
    let (key, value) = changes.next().filter(|_| changes.next().is_none())?;
    Some(Cure::WidenScc { line: SccKey { scc: scc.name.as_ref().to_owned(), key }, value })
}
