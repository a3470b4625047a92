//! `sysctls`: each must be safe or allowed, and not forbidden.

use crate::pods::pod::{Place, Pod};
use crate::pods::profile::{Names, Scc};
use crate::pods::trial::{Field, Trial};
use crate::rule::Rule;
use crate::text::{Shown, matches_prefix_pattern};

/// Under `net.ipv4.`. OpenShift counts the last three as safe on kernels from 4.15 on.
const SAFE_IPV4: [&str; 11] = [
    "ip_local_port_range",
    "tcp_syncookies",
    "ping_group_range",
    "ip_unprivileged_port_start",
    "tcp_keepalive_time",
    "tcp_fin_timeout",
    "tcp_keepalive_intvl",
    "tcp_keepalive_probes",
    "ip_local_reserved_ports",
    "tcp_rmem",
    "tcp_wmem",
];

fn is_safe(name: &str) -> bool {
    name == "kernel.shm_rmid_forced" || name.strip_prefix("net.ipv4.").is_some_and(|rest| SAFE_IPV4.contains(&rest))
}

pub(super) fn check(trial: &mut Trial<'_>, scc: &Scc) {
    for (index, sysctl) in trial.pod.spec.security.sysctls.iter().enumerate() {
        let name = sysctl.name.as_ref();
        let is_in = |patterns: &Names| patterns.iter().any(|pattern| matches_prefix_pattern(pattern, name));
        let (why, patterns) = if is_in(&scc.forbidden_sysctls) {
            ("; forbidden", &scc.forbidden_sysctls)
        } else if !is_safe(name) && !is_in(&scc.allowed_unsafe_sysctls) {
            (", which is unsafe; allowed beside the safe ones", &scc.allowed_unsafe_sysctls)
        } else {
            continue;
        };
        let path = |pod: Pod<'_>| pod.security_path(Place::Pod, &["sysctls"]).index(index);
        let problem = || format!("is {}{why}: {}", Shown(name), patterns.shown());
        trial.violate(Rule::Sysctls, Field::Other(Place::Pod, &path), &problem);
    }
}
