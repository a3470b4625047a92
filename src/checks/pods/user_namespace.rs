//! The repair `user-namespace`: with `hostUsers: false` the pod's IDs mean nothing on the node, so they can stay.

use super::case::Case;
use super::guards::{against_any_change, regroups_data};
use super::selection::{Selection, Winner};
use crate::lookup::{Freshness, Lookup};
use crate::model::pod::{Pod, REPAIR_ANNOTATION};
use crate::model::profile::{IdRule, Profile};
use crate::model::scc::UserNamespaceLevel::RequirePodLevel;
use crate::model::spec::PodSpec;
use crate::verdict::repairs::Obstacle;

/// A pod's user namespace maps the IDs from 0 to this one.
const LAST_MAPPED_ID: i64 = 65_535;

pub(super) fn apply<'a>(spec: &PodSpec<'a>) -> PodSpec<'a> {
    PodSpec { host_users: Some(false), ..spec.clone() }
}

/// The profile that admits the pod, with its IDs as they are written, once it has a user namespace.
pub(super) fn winner<'s>(selection: &Selection<'s>, pod: Pod<'_>) -> Lookup<Option<Winner<'s>>> {
    // No other profile cares about the field.
    let requires_it =
        |profile: &Profile<'_>| profile.scc.is_some_and(|scc| scc.user_namespace_level == RequirePodLevel);
    if !selection.candidates.iter().any(requires_it) || !selection.affords_pass() || !is_possible(pod) {
        return Ok(None);
    }
    let changed = Pod { spec: &apply(pod.spec), ..pod };
    let mut fitting =
        selection.candidates.iter().filter(|profile| requires_it(profile) && selection.fits(changed, profile));
    let winner = selection.first_usable(&mut fitting, Freshness::Cached)?;
    Ok(winner.filter(|winner| !assigns_unmapped_ids(selection, pod, winner.profile)))
}

fn is_possible(pod: Pod<'_>) -> bool {
    let spec = pod.spec;
    let has_device = pod.containers().any(|(_, container)| container.volume_devices.text().contains('{'));
    let is_forbidden = spec.host_users.is_some() || spec.host_network || spec.host_pid || spec.host_ipc || has_device;
    let groups = pod.written(|security| security.run_as_group, |_| true).map(|(_, id)| id);
    let groups = groups.chain(spec.security.fs_group).chain(spec.security.supplemental_groups.iter().copied());
    !is_forbidden
        && !pod.has_volume("nfs")
        && pod.uids().any(|uid| uid.is_some())
        && pod.uids().flatten().chain(groups).all(|id| id <= LAST_MAPPED_ID)
}

/// Whether the pod has a user namespace, and gets an ID that it does not map.
pub(super) fn has_unmapped_ids(selection: &Selection<'_>, pod: Pod<'_>, profile: &Profile<'_>) -> bool {
    pod.spec.host_users == Some(false)
        && !selection.context.settings.drops_gated_fields()
        && assigns_unmapped_ids(selection, pod, profile)
}

/// Whether the profile gives the pod an ID that a user namespace does not map, as a namespace's own range does.
fn assigns_unmapped_ids(selection: &Selection<'_>, pod: Pod<'_>, profile: &Profile<'_>) -> bool {
    let is_unmapped = |rule: IdRule<'_>| {
        let IdRule::MustRunAs(ids) = rule else { return false };
        selection.namespace.allowed(ids).assigned().is_none_or(|id| id > LAST_MAPPED_ID)
    };
    let security = &pod.spec.security;
    (pod.uids().any(|uid| uid.is_none()) && is_unmapped(profile.run_as_user))
        || (security.fs_group.is_none() && is_unmapped(profile.fs_group))
        || (security.supplemental_groups.is_empty() && is_unmapped(profile.supplemental_groups))
}

/// Whether the pod mounts storage whose file system a manifest does not show.
pub(super) fn has_unknown_file_system(pod: Pod<'_>) -> bool {
    const OF_THE_NODE: [&str; 7] = ["configMap", "secret", "projected", "downwardAPI", "emptyDir", "hostPath", "image"];
    pod.has_claim() || pod.spec.volumes.iter().any(|volume| !OF_THE_NODE.contains(&volume.kind.as_ref()))
}

pub(super) fn obstacle(selection: &Selection<'_>, case: Case<'_>, profile: &Profile<'_>) -> Option<Obstacle> {
    let is_vouched_for = case.pod.annotations.get(REPAIR_ANNOTATION) == Some("user-namespace");
    against_any_change(case, &|stored| stored.spec.host_users != Some(false))
        .or_else(|| (has_unknown_file_system(case.pod) && !is_vouched_for).then_some(Obstacle::UnknownFileSystem))
        .or_else(|| regroups_data(selection, case.pod, profile).then_some(Obstacle::RegroupsData))
}
