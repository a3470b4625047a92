//! Says in words what an SCC allows beyond `restricted-v2`, which everyone has.

use crate::model::names::Names;
use crate::model::release::Release;
use crate::model::scc::{GroupRule, Scc, SeLinuxRule, UserNamespaceLevel, UserRule};
use crate::model::spec::{SeLinuxOptions, VOLUME_TYPES};
use crate::model::stock;
use crate::text::{Shown, joined, list};

/// Reads on from "which allows".
pub(super) fn allowances(scc: &Scc, release: Release) -> String {
    if scc.allow_privileged {
        return "privileged containers, and so control of every node that they run on".to_owned();
    }
    let base = stock::in_release("restricted-v2", release).unwrap_or_default();
    let when = |condition: bool, text: &str| condition.then(|| text.to_owned());
    let has_extra_volume = |kind: &&str| *kind != "hostPath" && scc.allows_volume(kind) && !base.allows_volume(kind);
    let volumes = Vec::from_iter(VOLUME_TYPES.iter().map(|known| known.in_scc).filter(has_extra_volume));
    let parts = [
        uids(scc),
        match (scc.fs_group.rule, scc.fs_group.ranges.as_slice()) {
            (GroupRule::RunAsAny, _) => Some("any fsGroup".to_owned()),
            (_, ranges) => (!ranges.is_empty()).then(|| format!("fsGroup {}", list(ranges))),
        },
        when(scc.allow_host_network, "the node's network"),
        when(scc.allow_host_ports, "ports on the node"),
        when(scc.allow_host_pid, "the node's processes"),
        when(scc.allow_host_ipc, "the node's IPC"),
        when(scc.allow_host_dir, "mounting any path of the node"),
        (!volumes.is_empty()).then(|| format!("volumes of type {}", list(volumes))),
        further(&scc.allowed_capabilities, &base.allowed_capabilities, "capability", "capabilities"),
        further(&scc.default_add_capabilities, &base.default_add_capabilities, "capability", "capabilities")
            .map(|added| added + " in every container"),
        when(!scc.required_drop_capabilities.has("ALL"), "most default capabilities"),
        when(scc.allow_escalation != Some(false), "privilege escalation"),
        when(scc.selinux.rule == Some(SeLinuxRule::RunAsAny), "any SELinux label"),
        when(scc.selinux.options != SeLinuxOptions::default(), "an SELinux label of its own"),
        further(&scc.seccomp_profiles, &base.seccomp_profiles, "seccomp profile", "seccomp profiles"),
        when(scc.seccomp_profiles.is_empty(), "running without seccomp"),
        further(&scc.allowed_unsafe_sysctls, &base.allowed_unsafe_sysctls, "unsafe sysctl", "unsafe sysctls"),
    ];
    let text = match joined(&Vec::from_iter(parts.into_iter().flatten())) {
        nothing if nothing.is_empty() => "no more than restricted-v2".to_owned(),
        text => text,
    };
    if scc.user_namespace_level == UserNamespaceLevel::RequirePodLevel { text + ", in a user namespace" } else { text }
}

fn uids(scc: &Scc) -> Option<String> {
    let user = &scc.run_as_user;
    let bounds = if user.rule == Some(UserRule::MustRunAs) { user.uid.zip(user.uid) } else { user.min.zip(user.max) };
    Some(match (user.rule?, bounds) {
        (UserRule::RunAsAny, _) => "root or any other UID".to_owned(),
        (UserRule::MustRunAsNonRoot, _) => "any UID but root".to_owned(),
        (_, None) => return None,
        (_, Some((0, 0))) => "root".to_owned(),
        (_, Some((0, max))) => format!("root and the UIDs up to {max}"),
        (_, Some((min, max))) if min == max => format!("UID {min}"),
        (_, Some((min, max))) => format!("the UIDs {min}-{max}"),
    })
}

/// The names that `base` does not list.
fn further(names: &Names, base: &Names, one: &str, many: &str) -> Option<String> {
    match Vec::from_iter(names.iter().filter(|name| !base.has(name))).as_slice() {
        [] => None,
        _ if names.has("*") => Some(format!("any {one}")),
        [name] => Some(format!("the {one} {}", Shown(name))),
        further => Some(format!("the {many} {}", list(further.iter().map(|name| Shown(name))))),
    }
}
