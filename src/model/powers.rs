//! What an SCC can allow that reaches beyond the pod. An SCC is narrow for a pod if it gives no power in vain.

use super::pod::Pod;
use super::scc::{Scc, SeLinuxRule, UserRule};

#[derive(Clone, Copy)]
enum Power {
    Privileged,
    Root,
    AnyCapability,
    OtherSeLinuxLabel,
    HostNetwork,
    HostPorts,
    HostPid,
    HostIpc,
    HostPaths,
}

impl Power {
    const ALL: [Self; 9] = [
        Self::Privileged,
        Self::Root,
        Self::AnyCapability,
        Self::OtherSeLinuxLabel,
        Self::HostNetwork,
        Self::HostPorts,
        Self::HostPid,
        Self::HostIpc,
        Self::HostPaths,
    ];

    fn is_given_by(self, scc: &Scc) -> bool {
        let (user, selinux) = (&scc.run_as_user, &scc.selinux);
        match self {
            Self::Privileged => scc.allow_privileged,
            Self::Root => user.rule == Some(UserRule::RunAsAny) || user.uid == Some(0) || user.min == Some(0),
            Self::AnyCapability => scc.allowed_capabilities.has("*"),
            Self::OtherSeLinuxLabel => selinux.rule == Some(SeLinuxRule::RunAsAny) || !selinux.options.kind.is_empty(),
            Self::HostNetwork => scc.allow_host_network,
            Self::HostPorts => scc.allow_host_ports,
            Self::HostPid => scc.allow_host_pid,
            Self::HostIpc => scc.allow_host_ipc,
            Self::HostPaths => scc.allow_host_dir,
        }
    }

    fn is_asked_by(self, pod: Pod<'_>, needs_root: bool) -> bool {
        let mut ports = pod.containers().flat_map(|(_, container)| &container.ports);
        match self {
            Self::Privileged | Self::AnyCapability => false,
            Self::Root => needs_root,
            Self::OtherSeLinuxLabel => pod.written(|security| security.selinux.as_ref(), |_| true).next().is_some(),
            Self::HostNetwork => pod.spec.host_network,
            // On the node's network every port is a host port.
            Self::HostPorts => pod.spec.host_network || ports.any(|port| port.host_port > 0),
            Self::HostPid => pod.spec.host_pid,
            Self::HostIpc => pod.spec.host_ipc,
            Self::HostPaths => pod.has_volume("hostPath"),
        }
    }
}

/// A privileged container has every power already.
pub(crate) fn is_narrow_for(scc: &Scc, pod: Pod<'_>, needs_root: bool) -> bool {
    pod.is_privileged()
        || Power::ALL.into_iter().all(|power| !power.is_given_by(scc) || power.is_asked_by(pod, needs_root))
}
