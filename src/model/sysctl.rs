//! What OpenShift and the kubelet know about a sysctl.

use super::release::Release;

pub const LOW_PORT_SYSCTL: &str = "net.ipv4.ip_unprivileged_port_start";
pub const FIRST_UNPRIVILEGED_PORT: i64 = 1024;

/// Under `net.ipv4.`, as the next list is.
const ALWAYS_SAFE: [&str; 8] = [
    "ip_local_port_range",
    "tcp_syncookies",
    "ping_group_range",
    "ip_unprivileged_port_start",
    "tcp_keepalive_time",
    "tcp_fin_timeout",
    "tcp_keepalive_intvl",
    "tcp_keepalive_probes",
];
const SAFE_ON_RECENT_KERNELS: [&str; 3] = ["ip_local_reserved_ports", "tcp_rmem", "tcp_wmem"];

/// Under `kernel.`.
const OF_IPC: [&str; 8] = ["sem", "shmall", "shmmax", "shmmni", "shm_rmid_forced", "msgmax", "msgmnb", "msgmni"];

pub(crate) fn is_safe(name: &str, release: Release) -> bool {
    let is_listed = |rest| {
        ALWAYS_SAFE.contains(&rest)
            || (release.has_kernel_dependent_sysctls() && SAFE_ON_RECENT_KERNELS.contains(&rest))
    };
    name == "kernel.shm_rmid_forced" || name.strip_prefix("net.ipv4.").is_some_and(is_listed)
}

/// What a sysctl changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reach {
    Network,
    Ipc,
    WholeNode,
}

impl Reach {
    /// The kubelet also takes slashes in place of dots.
    pub fn of(name: &str) -> Self {
        match name.split_once(['.', '/']) {
            Some(("net", _)) => Self::Network,
            Some(("kernel", rest)) if OF_IPC.contains(&rest) => Self::Ipc,
            Some(("fs", rest)) if rest.split_once(['.', '/']).is_some_and(|(next, _)| next == "mqueue") => Self::Ipc,
            _ => Self::WholeNode,
        }
    }
}
