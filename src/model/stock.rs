//! The stock SCCs, which OpenShift itself installs, each stated as its difference from another.

use super::ids::IdRange;
use super::names::Names;
use super::release::Release;
use super::scc::{
    GroupRule, GroupStrategy, Scc, SccName, SeLinuxRule, SeLinuxStrategy, UserNamespaceLevel, UserRule, UserStrategy,
};
use super::spec::SeLinuxOptions;

/// In the order of selection.
pub const NAMES: [&str; 13] = [
    "anyuid",
    "restricted-v2",
    "restricted-v3",
    "restricted",
    "nested-container",
    "nonroot-v2",
    "nonroot",
    "hostmount-anyuid",
    "hostmount-anyuid-v2",
    "hostnetwork-v2",
    "hostnetwork",
    "hostaccess",
    "privileged",
];

/// The SCCs that OpenShift grants to every authenticated user.
pub const FOR_ALL: [&str; 2] = ["restricted-v2", "restricted-v3"];

/// The stock ClusterRole that grants the use of a built-in SCC.
pub fn cluster_role(scc: &str) -> String {
    format!("system:openshift:scc:{scc}")
}

/// The SCCs that this release installs, in the order of selection.
pub fn of_release(release: Release) -> impl Iterator<Item = Scc> {
    NAMES.into_iter().filter_map(move |name| in_release(name, release))
}

/// The SCC as this release installs it, if it does.
pub fn in_release(name: &'static str, release: Release) -> Option<Scc> {
    let since = match name {
        "hostmount-anyuid-v2" => Release::V4_17,
        "restricted-v3" | "nested-container" => Release::V4_20,
        _ => Release::V4_16,
    };
    let mut scc = named(name).filter(|_| release >= since)?;
    if release < Release::V4_20 {
        scc.volumes = scc.volumes.map(|volumes| volumes.iter().filter(|kind| *kind != "image").collect());
    }
    Some(scc)
}

/// The SCCs of the newest release.
pub fn all() -> impl Iterator<Item = Scc> {
    NAMES.into_iter().filter_map(named)
}

pub fn named(name: &'static str) -> Option<Scc> {
    let mut scc = match name {
        "restricted" => restricted(),
        "restricted-v2" => v2(restricted()),
        "restricted-v3" => in_user_namespace(1000, v2(restricted())),
        "nested-container" => nested_container(),
        "nonroot" => nonroot(),
        "nonroot-v2" => v2(nonroot()),
        "anyuid" => Scc { priority: 10, groups: Names::fixed(&["system:cluster-admins"]), ..any_uid() },
        "hostmount-anyuid" => Scc {
            users: Names::fixed(&["system:serviceaccount:openshift-infra:pv-recycler-controller"]),
            ..host_mount()
        },
        "hostmount-anyuid-v2" => Scc { selinux: selinux(SeLinuxRule::RunAsAny), ..host_mount() },
        "hostnetwork" => host_network(),
        "hostnetwork-v2" => v2(host_network()),
        "hostaccess" => host_access(),
        "privileged" => privileged(),
        _ => return None,
    };
    scc.name = SccName(name.into());
    Some(scc)
}

fn user(rule: UserRule) -> UserStrategy {
    UserStrategy { rule: Some(rule), ..UserStrategy::default() }
}

fn selinux(rule: SeLinuxRule) -> SeLinuxStrategy {
    SeLinuxStrategy { rule: Some(rule), ..SeLinuxStrategy::default() }
}

fn groups_of_namespace() -> GroupStrategy {
    GroupStrategy { rule: GroupRule::MustRunAs, ranges: Vec::new() }
}

/// The volume types that every built-in SCC allows, and some more.
macro_rules! volumes {
    ($($more:literal),*) => {
        Some(Names::fixed(&[
            "configMap", "csi", "downwardAPI", "emptyDir", "ephemeral", "image", "persistentVolumeClaim", "projected",
            "secret", $($more),*
        ]))
    };
}

fn restricted() -> Scc {
    Scc {
        run_as_user: user(UserRule::MustRunAsRange),
        fs_group: groups_of_namespace(),
        selinux: selinux(SeLinuxRule::MustRunAs),
        allow_escalation: Some(true),
        required_drop_capabilities: Names::fixed(&["KILL", "MKNOD", "SETUID", "SETGID"]),
        volumes: volumes![],
        ..Scc::default()
    }
}

fn v2(scc: Scc) -> Scc {
    Scc {
        required_drop_capabilities: Names::fixed(&["ALL"]),
        allowed_capabilities: Names::fixed(&["NET_BIND_SERVICE"]),
        allow_escalation: Some(false),
        seccomp_profiles: Names::fixed(&["runtime/default"]),
        ..scc
    }
}

fn in_user_namespace(min: i64, scc: Scc) -> Scc {
    let max = 65534;
    let groups = || GroupStrategy { rule: GroupRule::MustRunAs, ranges: vec![IdRange { min, max }] };
    Scc {
        user_namespace_level: UserNamespaceLevel::RequirePodLevel,
        run_as_user: UserStrategy { min: Some(min), max: Some(max), ..user(UserRule::MustRunAsRange) },
        fs_group: groups(),
        supplemental_groups: groups(),
        ..scc
    }
}

fn nested_container() -> Scc {
    let options = SeLinuxOptions { kind: "container_engine_t".to_owned(), ..SeLinuxOptions::default() };
    Scc {
        selinux: SeLinuxStrategy { rule: Some(SeLinuxRule::MustRunAs), options },
        required_drop_capabilities: Names::default(),
        allowed_capabilities: Names::fixed(&["SETUID", "SETGID"]),
        seccomp_profiles: Names::fixed(&["*"]),
        ..in_user_namespace(0, restricted())
    }
}

fn nonroot() -> Scc {
    Scc { run_as_user: user(UserRule::MustRunAsNonRoot), fs_group: GroupStrategy::default(), ..restricted() }
}

fn any_uid() -> Scc {
    Scc { run_as_user: user(UserRule::RunAsAny), required_drop_capabilities: Names::fixed(&["MKNOD"]), ..nonroot() }
}

fn host_mount() -> Scc {
    Scc { allow_host_dir: true, volumes: volumes!["hostPath", "nfs"], ..any_uid() }
}

fn host_network() -> Scc {
    Scc { allow_host_network: true, allow_host_ports: true, supplemental_groups: groups_of_namespace(), ..restricted() }
}

fn host_access() -> Scc {
    Scc {
        allow_host_pid: true,
        allow_host_ipc: true,
        allow_host_dir: true,
        volumes: volumes!["hostPath"],
        supplemental_groups: GroupStrategy::default(),
        ..host_network()
    }
}

fn privileged() -> Scc {
    let everything = || Names::fixed(&["*"]);
    Scc {
        users: Names::fixed(&["system:admin", "system:serviceaccount:openshift-infra:build-controller"]),
        groups: Names::fixed(&["system:cluster-admins", "system:nodes", "system:masters"]),
        run_as_user: user(UserRule::RunAsAny),
        fs_group: GroupStrategy::default(),
        selinux: selinux(SeLinuxRule::RunAsAny),
        allow_privileged: true,
        required_drop_capabilities: Names::default(),
        allowed_capabilities: everything(),
        volumes: Some(everything()),
        seccomp_profiles: everything(),
        allowed_unsafe_sysctls: everything(),
        ..host_access()
    }
}
