//! Widens an SCC by exactly what a pod needs.

use std::collections::BTreeSet;

use super::selection::Selection;
use super::trial::Detail;
use crate::decision::MAX_FINDINGS;
use crate::model::ids::IdRange;
use crate::model::names::Names;
use crate::model::pod::Pod;
use crate::model::profile::Profile;
use crate::model::rule::Rule;
use crate::model::scc::{FlexDriver, Scc, SeLinuxRule, SeLinuxStrategy, UserNamespaceLevel, UserRule, UserStrategy};
use crate::verdict::violations::{Fault, Switch, Violation};

/// One change may uncover another violation, and a trial describes only so many.
const ROUNDS: usize = 3;
const MOST_ADDED_NAMES: usize = 64;

/// `base`, changed so that it admits the pod. None if no valid SCC that comes from it does.
pub(super) fn widened(selection: &Selection<'_>, pod: Pod<'_>, base: &Scc) -> Option<Scc> {
    let mut scc = base.clone();
    // Kubernetes refuses this capability beside the `allowPrivilegeEscalation: false` that the SCC would fill in.
    let mut added = pod.containers().flat_map(|(_, container)| &container.security.capabilities.add);
    if scc.allow_escalation == Some(false) && added.any(|name| name == "CAP_SYS_ADMIN") {
        scc.allow_escalation = Some(true);
    }
    for _ in 0..=ROUNDS {
        let fit = selection.trial(pod, &Profile::of_scc(&scc), Detail::Violations(MAX_FINDINGS));
        if fit.violations == 0 {
            return scc.check().is_ok().then_some(scc);
        }
        let breaks = |rule| fit.described.iter().any(|violation| violation.rule == rule);
        if breaks(Rule::RunAsUser) {
            scc.run_as_user = user_strategy(pod, &scc.run_as_user);
        }
        if breaks(Rule::SeLinux) {
            scc.selinux = selinux_strategy(pod);
        }
        fit.described.iter().try_for_each(|violation| allow(&mut scc, violation))?;
    }
    None
}

/// The pod's own UIDs, and those that the SCC names already.
fn user_strategy(pod: Pod<'_>, present: &UserStrategy) -> UserStrategy {
    let uids: BTreeSet<i64> =
        pod.uids().flatten().chain([present.uid, present.min, present.max].into_iter().flatten()).collect();
    let strategy = |rule| UserStrategy { rule: Some(rule), ..UserStrategy::default() };
    match (uids.first().copied(), uids.last().copied()) {
        // A range would make root of each container that names no UID.
        (Some(0), _) if pod.uids().any(|uid| uid.is_none()) => strategy(UserRule::RunAsAny),
        (None, _) => strategy(UserRule::RunAsAny),
        // Never `MustRunAs`: OpenShift would prefer that to restricted-v2, and give this UID to the account's other pods.
        (min, max) => UserStrategy { min, max, ..strategy(UserRule::MustRunAsRange) },
    }
}

/// An SCC can name one label, and an empty level in it stands for the namespace's.
fn selinux_strategy(pod: Pod<'_>) -> SeLinuxStrategy {
    let of_containers = pod.containers().map(|(_, container)| &container.security.own);
    let mut written = of_containers.chain([&pod.spec.security.shared]).filter_map(|security| security.selinux.as_ref());
    match written.next() {
        Some(first) if !first.level.is_empty() && written.all(|other| other == first) => {
            SeLinuxStrategy { rule: Some(SeLinuxRule::MustRunAs), options: first.clone() }
        }
        _ => SeLinuxStrategy { rule: Some(SeLinuxRule::RunAsAny), ..SeLinuxStrategy::default() },
    }
}

/// None if no change of the SCC helps.
fn allow(scc: &mut Scc, violation: &Violation) -> Option<()> {
    let add = |names: &mut Names, name: &str| (names.count() < MOST_ADDED_NAMES).then(|| names.add(name));
    match &violation.fault {
        Fault::Id { found, .. } if violation.rule == Rule::FsGroup => scc.fs_group.ranges.push(IdRange::only(*found)),
        Fault::SupplementalGroups { found, .. } => {
            let ids = BTreeSet::from_iter(found.iter().copied().take(MOST_ADDED_NAMES));
            scc.supplemental_groups.ranges.extend(ids.into_iter().map(IdRange::only));
        }
        // These have a strategy, which is chosen for the whole pod.
        Fault::Id { .. } | Fault::SeLinux { .. } | Fault::Switch(Switch::RunAsNonRoot) => {}
        Fault::Switch(Switch::ReadOnlyRoot) => scc.read_only_root = false,
        Fault::Switch(Switch::Privileged) => (scc.allow_privileged, scc.allow_escalation) = (true, Some(true)),
        Fault::Switch(Switch::Escalation) => scc.allow_escalation = Some(true),
        Fault::Switch(Switch::HostNetwork) => scc.allow_host_network = true,
        Fault::Switch(Switch::HostPid) => scc.allow_host_pid = true,
        Fault::Switch(Switch::HostIpc) => scc.allow_host_ipc = true,
        Fault::HostPort { .. } => scc.allow_host_ports = true,
        Fault::HostUsers { .. } => scc.user_namespace_level = UserNamespaceLevel::AllowHostLevel,
        Fault::Capabilities { found, .. } => {
            found.iter().try_for_each(|name| add(&mut scc.allowed_capabilities, name))?;
            // OpenShift refuses an SCC that allows what it drops.
            let kept = scc.required_drop_capabilities.iter().filter(|name| !scc.allowed_capabilities.has(name));
            scc.required_drop_capabilities = kept.collect();
        }
        Fault::Seccomp { found, .. } => add(&mut scc.seccomp_profiles, found)?,
        // OpenShift adds the type to `volumes` by itself.
        Fault::VolumeType { found, .. } if found == "hostPath" => scc.allow_host_dir = true,
        Fault::VolumeType { found, .. } => add(scc.volumes.as_mut()?, found)?,
        Fault::TokenVolume => add(scc.volumes.as_mut()?, "projected")?,
        Fault::FlexDriver { found, .. } => scc.flex_drivers.push(FlexDriver { driver: found.clone() }),
        Fault::UnsafeSysctl { found, .. } => add(&mut scc.allowed_unsafe_sysctls, found)?,
        Fault::ForbiddenSysctl { .. } | Fault::NoIdToAssign { .. } | Fault::MissingDefault(_) => return None,
    }
    Some(())
}
