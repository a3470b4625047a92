//! When a repair would do more harm than the refusal.

use std::collections::BTreeSet;

use super::case::{Case, Role};
use super::drop_ids::Removals;
use super::effort::PodSize;
use super::selection::Selection;
use super::trial::{Removal, Writable};
use crate::model::hazard::{DataVolume, Hazard};
use crate::model::pod::{Pod, Scope};
use crate::model::pool::Pool;
use crate::model::profile::Profile;
use crate::model::repair_record::RepairRecord;
use crate::model::spec::Container;
use crate::verdict::repairs::Obstacle;

const MESH_PROXY_NAMES: [&str; 5] =
    ["istio-proxy", "linkerd-proxy", "kuma-sidecar", "consul-dataplane", "envoy-sidecar"];
const MESH_PROXY_IMAGES: [&str; 4] = ["/proxyv2", "linkerd/proxy", "/kuma-dp", "/consul-dataplane"];

/// What holds for every repair. `would_change` tells whether a stored template differs from the repaired one in it.
pub(super) fn against_any_change(case: Case<'_>, would_change: &dyn Fn(Pod<'_>) -> bool) -> Option<Obstacle> {
    if case.pod.refuses_repairs() {
        return Some(Obstacle::OptedOut);
    }
    let is_immutable = matches!(case.role, Role::Template { is_immutable: true, .. });
    (is_immutable && case.stored().iter().copied().any(would_change)).then_some(Obstacle::Immutable)
}

/// The data on a claim belongs to the IDs that the pod has run with.
fn against_other_ids(case: Case<'_>, would_change: &dyn Fn(Pod<'_>) -> bool) -> Option<Obstacle> {
    against_any_change(case, would_change).or_else(|| match case.role {
        _ if !case.pod.has_claim() => None,
        Role::Pod => Some(Obstacle::PodWithClaim),
        Role::Template { stored, .. } => stored.iter().copied().any(would_change).then_some(Obstacle::StoredWithClaim),
    })
}

fn hazard(selection: &Selection<'_>, pod: Pod<'_>) -> Option<Hazard> {
    let of_claim = selection.unmarked_claim.map(|name| Hazard::Data(DataVolume::UnmarkedClaim(name.to_owned())));
    of_claim.or_else(|| selection.context.cluster.hazard(&pod.paths.spec))
}

/// What the host knows goes before what the request suggests about a claim.
fn with_hazard(selection: &Selection<'_>, pod: Pod<'_>, found: Option<Obstacle>) -> Option<Obstacle> {
    match found {
        None | Some(Obstacle::PodWithClaim | Obstacle::StoredWithClaim) => {
            hazard(selection, pod).map(Obstacle::Hazard).or(found)
        }
        Some(_) => found,
    }
}

pub(super) fn data_volume(selection: &Selection<'_>, pod: Pod<'_>) -> Option<DataVolume> {
    match hazard(selection, pod)? {
        Hazard::Data(volume) => Some(volume),
        Hazard::UnreadImage => None,
    }
}

/// Whether the profile fills in an `fsGroup`, for which the kubelet changes the group and the modes of existing data.
/// A pod that names no UID gets an assigned one, which reaches a volume only through that group.
pub(super) fn regroups_data(selection: &Selection<'_>, pod: Pod<'_>, profile: &Profile<'_>) -> bool {
    profile.fs_group.assigns()
        && pod.spec.security.fs_group.is_none()
        && data_volume(selection, pod).is_some_and(|volume| volume.takes_fs_group())
        && pod.uids().any(|uid| uid.is_some())
}

pub(super) fn against_move(selection: &Selection<'_>, case: Case<'_>, to: &Profile<'_>) -> Option<Obstacle> {
    with_hazard(selection, case.pod, against_other_ids(case, &|stored| stored.required_scc() != Some(to.name)))
}

pub(super) fn against_removal(selection: &Selection<'_>, case: Case<'_>, removals: &Removals) -> Option<Obstacle> {
    let (pod, context) = (case.pod, selection.context);
    if !matches!(case.writable, Writable::Everywhere) || !selection.affords_pass() {
        return Some(Obstacle::Immutable);
    }
    let pools = || context.settings.namespaces.pool.into_iter().chain([Pool::OPENSHIFT]);
    let is_foreign = |removal: &Removal| match *removal {
        Removal::RunAsUser(_, id) | Removal::FsGroup(id) | Removal::SupplementalGroup(id) => {
            !selection.namespace.holds(id) && pools().any(|pool| pool.span().contains(id))
        }
        Removal::SeLinuxLevel(scope) => pod.selinux_level(scope).contains(':'),
    };
    let foreign = || removals.iter().find(is_foreign).filter(|_| pod.has_claim());
    let is_in_stored = |stored: Pod<'_>| {
        PodSize::of(stored).affords_pass(&context.budget)
            && selection.affords_pass()
            && shares_a_value(pod, removals, stored)
            && !has_undone_a_repair(selection, pod, removals)
    };
    let found = against_uid_removal(selection, pod, removals)
        .or_else(|| against_other_ids(case, &|stored| !context.budget.is_spent() && is_in_stored(stored)))
        .or_else(|| foreign().map(|removal| Obstacle::ForeignId(removal.described(pod).value)));
    let removes_an_id = removals.iter().any(|removal| !matches!(removal, Removal::SeLinuxLevel(_)));
    if removes_an_id { with_hazard(selection, pod, found) } else { found }
}

/// Whether we have removed these very values before. OpenShift has then given them no pod since they came back.
fn has_undone_a_repair(selection: &Selection<'_>, pod: Pod<'_>, removals: &Removals) -> bool {
    let record = RepairRecord::of(selection.context.request.old_object.as_ref());
    selection.context.cluster_enforces() && removals.iter().all(|it| record.0.contains(&it.described(pod).entry()))
}

fn against_uid_removal(selection: &Selection<'_>, pod: Pod<'_>, removals: &Removals) -> Option<Obstacle> {
    let removed: BTreeSet<i64> = removals
        .iter()
        .filter_map(|removal| if let Removal::RunAsUser(_, uid) = removal { Some(uid) } else { None })
        .collect();
    if removed.contains(&0) {
        return Some(Obstacle::Root);
    }
    let containers = pod.containers().map(|(_, container)| container);
    for container in containers.filter(|container| pod.uid_of(container).is_some_and(|uid| removed.contains(&uid))) {
        if is_mesh_proxy(container) {
            return Some(Obstacle::MeshProxy(container.name.to_string()));
        }
        if selection.images.needs_own_uid(&container.image) {
            return Some(Obstacle::ImageNeedsUid(container.image.to_string()));
        }
    }
    let fixed = || pod.uids().flatten();
    let differ = fixed().next().is_some_and(|first| fixed().any(|uid| uid != first));
    (!removed.is_empty() && differ).then(|| Obstacle::DifferentUids(BTreeSet::from_iter(fixed()).into_iter().collect()))
}

fn is_mesh_proxy(container: &Container<'_>) -> bool {
    MESH_PROXY_NAMES.contains(&container.name.as_ref())
        || MESH_PROXY_IMAGES.iter().any(|part| container.image.contains(part))
}

/// Whether the stored pod has one of the removed values, in whatever scope.
fn shares_a_value(pod: Pod<'_>, removals: &Removals, stored: Pod<'_>) -> bool {
    let security = &stored.spec.security;
    let uids: BTreeSet<i64> = stored.uids().flatten().collect();
    let groups: BTreeSet<i64> = security.supplemental_groups.iter().copied().chain(security.fs_group).collect();
    let scopes = stored.containers().map(|(scope, _)| scope).chain([Scope::Pod]);
    let levels: BTreeSet<&str> =
        scopes.map(|scope| stored.selinux_level(scope)).filter(|level| !level.is_empty()).collect();
    removals.iter().any(|removal| match removal {
        Removal::RunAsUser(_, uid) => uids.contains(&uid),
        Removal::FsGroup(id) | Removal::SupplementalGroup(id) => groups.contains(&id),
        Removal::SeLinuxLevel(scope) => levels.contains(pod.selinux_level(scope)),
    })
}
