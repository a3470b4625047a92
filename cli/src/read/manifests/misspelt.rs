//! Kinds that no cluster can serve. They would otherwise pass as kinds that we do not know.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use clusterfit_policy::model::builtin_kinds::built_in_kinds;
use clusterfit_policy::model::kinds::split_api_version;
use clusterfit_policy::text::Shown;

use crate::model::Identity;

/// The groups whose kinds we know in full. The others gain kinds with every release of Kubernetes.
const CLOSED_GROUPS: [&str; 6] = ["", "apps", "autoscaling", "batch", "policy", "rbac.authorization.k8s.io"];

/// Kinds of those groups that are no longer served, or that are not objects of their own.
const OTHER_KINDS: [(&str, &str); 5] =
    [("", "Config"), ("", "Status"), ("autoscaling", "Scale"), ("policy", "Eviction"), ("policy", "PodSecurityPolicy")];

/// OpenShift's kinds that are CRDs today. Old manifests put them, like all of OpenShift's, into the core group.
const OPENSHIFT_CRDS: [&str; 3] = ["ClusterResourceQuota", "EgressNetworkPolicy", "SecurityContextConstraints"];

static KINDS_BY_GROUP: LazyLock<BTreeMap<&str, BTreeSet<&str>>> = LazyLock::new(|| {
    let mut groups = BTreeMap::<_, BTreeSet<_>>::new();
    let served = built_in_kinds().map(|served| (served.group, served.kind));
    for (group, kind) in served.chain([("security.openshift.io", "SecurityContextConstraints")]) {
        groups.entry(group).or_default().insert(kind);
    }
    groups
});

pub(crate) struct Misspelling {
    pub key: &'static str,
    pub problem: String,
}

pub(crate) fn misspelling(Identity { api_version, kind, .. }: &Identity) -> Option<Misspelling> {
    let (group, version) = split_api_version(api_version);
    if !group.chars().chain(version.chars()).all(|c| matches!(c, 'a'..='z' | '0'..='9' | '.' | '-'))
        || version.contains('.')
    {
        let problem = format!("{} is not an apiVersion such as apps/v1", Shown(api_version));
        return Some(Misspelling { key: "apiVersion", problem });
    }
    let in_kind = |problem| Some(Misspelling { key: "kind", problem });
    if !kind.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') {
        return in_kind(format!("{} is not the name of a kind", Shown(kind)));
    }
    if is_known(group, kind) {
        return None;
    }
    let missing = format!("there is no {} in {}", Shown(kind), Shown(api_version));
    match likely_meant(group, kind) {
        Some(("", meant)) => in_kind(format!("{missing}; did you mean {meant} in the core group?")),
        Some((home, meant)) => in_kind(format!("{missing}; did you mean {meant} in {home}?")),
        None if CLOSED_GROUPS.contains(&group) => in_kind(missing),
        None => None,
    }
}

fn is_known(group: &str, kind: &str) -> bool {
    let is_openshifts = || {
        let mut groups = KINDS_BY_GROUP.iter().filter(|(group, _)| group.ends_with(".openshift.io"));
        OPENSHIFT_CRDS.contains(&kind) || groups.any(|(_, kinds)| kinds.contains(kind))
    };
    KINDS_BY_GROUP.get(group).is_some_and(|kinds| kinds.contains(kind))
        || OTHER_KINDS.contains(&(group, kind))
        || (group.is_empty() && is_openshifts())
        // It once had the workloads.
        || group == "extensions"
}

/// The built-in group and kind that this one is a slip of the keyboard away from.
fn likely_meant(group: &str, kind: &str) -> Option<(&'static str, &'static str)> {
    let is_closed = CLOSED_GROUPS.contains(&group);
    // A custom resource's group has a dot, so a group without one may be the mistake.
    let is_candidate = |home: &str| home == group || is_closed || !(group.contains('.') || home.contains('.'));
    let candidates = KINDS_BY_GROUP.iter().filter(|(home, _)| is_candidate(home));
    let ranked =
        candidates.flat_map(|(home, kinds)| kinds.iter().map(move |known| (*home, *known))).map(|(home, known)| {
            let distance = strsim::osa_distance(&known.to_ascii_lowercase(), &kind.to_ascii_lowercase());
            (distance, home != group, home, known)
        });
    let (distance, _, home, meant) = ranked.min()?;
    (distance <= if is_closed { 2 } else { 1 }).then_some((home, meant))
}
