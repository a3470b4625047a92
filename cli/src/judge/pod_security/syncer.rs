//! OpenShift's label syncer: a namespace gets the level of the laxest SCC that one of its service accounts may use.

use std::collections::BTreeSet;

use clusterfit_policy::model::scc::{SeLinuxRule, UserRule};
use clusterfit_policy::model::spec::VOLUME_TYPES;
use clusterfit_policy::{Scc, User};
use rayon::prelude::*;

use super::level::Level;
use super::standards::{
    BASELINE_CAPABILITIES, FIRST_SAFE_SYSCTLS, FIRST_SELINUX_TYPES, RESTRICTED_VOLUMES, is_confining_profile,
};
use crate::cluster::{World, scc_names};
use crate::model::{Question, Stage};

/// The level that the syncer computes from what exists at this stage.
pub(super) fn level_of_namespace(
    world: &World<'_>,
    namespace: &str,
    accounts: &BTreeSet<String>,
    stage: Stage,
) -> Level {
    let accounts = || accounts.par_iter().map(|name| User::service_account(namespace, name).authenticated());
    let may_use = |account: &User, scc: &Scc| {
        scc_names(scc, account)
            || world.cluster.rbac.allows_as_account(Question::use_scc(account, namespace, scc.name.as_ref()), stage)
    };
    let is_usable = |scc: &Scc| {
        world.settings.pods.is_usable_by_all(scc.name.as_ref(), world.settings.platform)
            || accounts().any(|account| may_use(&account, scc))
    };
    let mut level = Level::Restricted;
    for scc in world.cluster.sccs_at(stage) {
        let of_scc = level_of_scc(scc);
        if of_scc < level && is_understood(scc) && is_usable(scc) {
            level = of_scc;
        }
    }
    level
}

/// The syncer fails on a type of volume that it does not know, such as a misspelt one, and leaves the labels alone.
fn is_understood(scc: &Scc) -> bool {
    let is_known = |name: &str| ["*", "none"].contains(&name) || VOLUME_TYPES.iter().any(|kind| kind.in_scc == name);
    scc.allow_host_dir && scc.volumes.as_ref().is_none_or(|volumes| volumes.has("*"))
        || scc
            .volumes
            .iter()
            .flat_map(|volumes| volumes.iter())
            .all(|name| is_known(name) || name == "serviceAccountToken")
}

/// The strictest level that allows whatever the SCC allows.
pub(super) fn level_of_scc(scc: &Scc) -> Level {
    let selinux = &scc.selinux.options;
    let confines_selinux = scc.selinux.rule == Some(SeLinuxRule::MustRunAs)
        && FIRST_SELINUX_TYPES.contains(&selinux.kind.as_str())
        && selinux.user.is_empty()
        && selinux.role.is_empty();
    let reaches_host = scc.allow_host_dir
        || scc.allow_host_network
        || scc.allow_host_ports
        || scc.allow_host_pid
        || scc.allow_host_ipc;
    let is_baseline = !scc.allow_privileged
        && !reaches_host
        && confines_selinux
        && scc.allowed_capabilities.iter().all(|capability| BASELINE_CAPABILITIES.contains(&capability))
        && scc.allowed_unsafe_sysctls.iter().all(|sysctl| FIRST_SAFE_SYSCTLS.contains(&sysctl))
        && scc.seccomp_profiles.iter().all(is_confining_profile);
    let is_restricted = || {
        scc.allow_escalation == Some(false)
            && scc.allowed_capabilities.iter().all(|capability| capability == "NET_BIND_SERVICE")
            && scc.required_drop_capabilities.has("ALL")
            && !scc.seccomp_profiles.is_empty()
            && forbids_root(scc)
            && VOLUME_TYPES
                .iter()
                .all(|kind| RESTRICTED_VOLUMES.contains(&kind.in_scc) || !scc.allows_volume(kind.in_scc))
    };
    match is_baseline {
        true if is_restricted() => Level::Restricted,
        true => Level::Baseline,
        false => Level::Privileged,
    }
}

pub(super) fn forbids_root(scc: &Scc) -> bool {
    let user = &scc.run_as_user;
    match user.rule {
        Some(UserRule::MustRunAsNonRoot) => true,
        Some(UserRule::MustRunAs) => user.uid.is_some_and(|uid| uid > 0),
        // Without both bounds the range is the namespace's.
        Some(UserRule::MustRunAsRange) => user.min.zip(user.max).is_none_or(|(min, _)| min > 0),
        Some(UserRule::RunAsAny) | None => false,
    }
}
