//! When a repair would do more harm than the refusal.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use super::case::{Case, Role};
use super::pod::{Place, Pod};
use super::profile::Profile;
use super::ranges::NamespaceIds;
use super::repair::Repair;
use super::spec::Container;
use super::trial::{Removal, Writable};
use crate::namespaces::Pool;
use crate::text::{Shown, list};

const OPT_OUT_ANNOTATION: &str = "clusterfit/repair";
const MESH_PROXY_NAMES: [&str; 5] =
    ["istio-proxy", "linkerd-proxy", "kuma-sidecar", "consul-dataplane", "envoy-sidecar"];
const MESH_PROXY_IMAGES: [&str; 4] = ["/proxyv2", "linkerd/proxy", "/kuma-dp", "/consul-dataplane"];

pub(crate) enum Obstacle {
    OptedOut,
    /// With the init container that only sets the owner of files, if there is one.
    Root {
        chown: Option<String>,
    },
    DifferentUids(Vec<i64>),
    MeshProxy(String),
    PodWithClaim,
    ForeignId(String),
    StoredWithClaim,
    Immutable,
}

impl Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("No repair: ")?;
        match self {
            Self::OptedOut => write!(f, "the pod has the annotation {OPT_OUT_ANNOTATION}: \"false\"."),
            Self::Root { .. } => f.write_str("a container that asks for UID 0 (root) rarely works as another user."),
            Self::DifferentUids(uids) => {
                write!(f, "the containers have different fixed UIDs ({}), and may rely on that.", list(uids))
            }
            Self::MeshProxy(name) => {
                write!(f, "{} is a mesh proxy, whose traffic is told apart by its UID.", Shown(name))
            }
            Self::PodWithClaim => f.write_str("the Pod has a volume claim, whose data may belong to the present IDs."),
            Self::ForeignId(id) => {
                write!(f, "{id} is from another namespace's block, and the data on the volume claim belongs to it.")
            }
            Self::StoredWithClaim => {
                f.write_str("the data on the volume claim belongs to the IDs of the stored template.")
            }
            Self::Immutable => f.write_str("these fields cannot change once the object exists."),
        }
    }
}

impl Obstacle {
    pub fn advice(&self) -> Option<String> {
        match self {
            Self::Root { chown: Some(name) } => Some(format!(
                "drop init container {}: it runs chown or chmod, and the assigned fsGroup already makes volumes writable",
                Shown(name)
            )),
            Self::ForeignId(_) => {
                Some("give the namespace its old range back, or change the owner of the data first".into())
            }
            Self::PodWithClaim | Self::StoredWithClaim => {
                Some("change the owner of the data, then remove those fields".into())
            }
            _ => None,
        }
    }
}

/// What holds for any change of the pod's IDs. `is_stored` tells whether the stored template runs
/// with what is about to be changed.
fn against_any_change(case: Case<'_>, is_stored: impl Fn(Pod<'_>) -> bool) -> Option<Obstacle> {
    if case.pod.annotations.get(OPT_OUT_ANNOTATION).is_some_and(|value| value.eq_ignore_ascii_case("false")) {
        return Some(Obstacle::OptedOut);
    }
    let Role::Template { stored, is_immutable } = case.role else {
        return case.pod.has_claim().then_some(Obstacle::PodWithClaim);
    };
    let obstacle = if is_immutable {
        Some(Obstacle::Immutable)
    } else {
        case.pod.has_claim().then_some(Obstacle::StoredWithClaim)
    };
    obstacle.filter(|_| stored.iter().copied().any(is_stored))
}

pub(crate) fn against_move(case: Case<'_>, to: &Profile<'_>) -> Option<Obstacle> {
    against_any_change(case, |stored| stored.required_scc() != Some(to.name))
}

pub(crate) fn against_repair(
    case: Case<'_>,
    repair: &Repair,
    namespace: &NamespaceIds,
    pool: Option<Pool>,
) -> Option<Obstacle> {
    let pod = case.pod;
    if !matches!(case.writable, Writable::Everywhere) {
        return Some(Obstacle::Immutable);
    }
    let is_foreign = |removal: &Removal| match *removal {
        Removal::RunAsUser(_, id) | Removal::FsGroup(id) | Removal::SupplementalGroup(id) => {
            !namespace.holds(id) && pool.into_iter().chain([Pool::OPENSHIFT]).any(|pool| pool.span().contains(id))
        }
        Removal::SeLinuxLevel(place) => pod.selinux_level(place).contains(':'),
    };
    let foreign = || repair.removals().find(is_foreign).filter(|_| pod.has_claim());
    against_uid_removal(pod, repair)
        .or_else(|| against_any_change(case, |stored| shares_a_value(pod, repair, stored)))
        .or_else(|| foreign().map(|removal| Obstacle::ForeignId(removal.value(pod))))
}

fn against_uid_removal<'p>(pod: Pod<'p>, repair: &Repair) -> Option<Obstacle> {
    let removed: BTreeSet<i64> = repair
        .removals()
        .filter_map(|removal| if let Removal::RunAsUser(_, uid) = removal { Some(uid) } else { None })
        .collect();
    let uid_of = |container: &'p Container<'p>| pod.effective(container, |security| security.run_as_user);
    if removed.contains(&0) {
        let sets_owner = |container: &&'p Container<'p>| {
            let runs = |program| [container.command, container.args].iter().any(|words| words.text().contains(program));
            uid_of(container) == Some(0) && (runs("chown") || runs("chmod"))
        };
        let chown = pod.spec.init_containers.iter().find(sets_owner).map(|container| container.name.to_string());
        return Some(Obstacle::Root { chown });
    }
    let containers = || pod.containers().map(|(_, container)| container);
    let mut changing = containers().filter(|container| uid_of(container).is_some_and(|uid| removed.contains(&uid)));
    if let Some(proxy) = changing.find(|container| is_mesh_proxy(container)) {
        return Some(Obstacle::MeshProxy(proxy.name.to_string()));
    }
    let fixed: BTreeSet<i64> = containers().filter_map(uid_of).collect();
    (!removed.is_empty() && fixed.len() > 1).then(|| Obstacle::DifferentUids(fixed.into_iter().collect()))
}

fn is_mesh_proxy(container: &Container<'_>) -> bool {
    MESH_PROXY_NAMES.contains(&container.name.as_ref())
        || MESH_PROXY_IMAGES.iter().any(|part| container.image.contains(part))
}

/// Whether the stored pod has one of the values that the repair removes, at whatever level.
fn shares_a_value(pod: Pod<'_>, repair: &Repair, stored: Pod<'_>) -> bool {
    let security = &stored.spec.security;
    let uids: BTreeSet<i64> = stored.written(|security| security.run_as_user, |_| true).map(|(_, uid)| uid).collect();
    let groups: BTreeSet<i64> = security.supplemental_groups.iter().copied().chain(security.fs_group).collect();
    let places = stored.containers().map(|(place, _)| place).chain([Place::Pod]);
    let levels: BTreeSet<&str> =
        places.map(|place| stored.selinux_level(place)).filter(|level| !level.is_empty()).collect();
    repair.removals().any(|removal| match removal {
        Removal::RunAsUser(_, uid) => uids.contains(&uid),
        Removal::FsGroup(id) | Removal::SupplementalGroup(id) => groups.contains(&id),
        Removal::SeLinuxLevel(place) => levels.contains(pod.selinux_level(place)),
    })
}
