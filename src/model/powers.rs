//! What an SCC can allow that reaches beyond the pod. An SCC is narrow for a pod if it gives no power in vain.

use super::pod::Pod;
use super::scc::{Scc, SeLinuxRule, UserRule};

#[derive(Clone, Copy)]
enum Power {
    Privileged,
    Root,
    Capabilities,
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
        Self::Capabilities,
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
            Self::Capabilities => further_capabilities(scc).next().is_some(),
            Self::OtherSeLinuxLabel => selinux.rule == Some(SeLinuxRule::RunAsAny) || !selinux.options.kind.is_empty(),
            Self::HostNetwork => scc.allow_host_network,
            Self::HostPorts => scc.allow_host_ports,
            Self::HostPid => scc.allow_host_pid,
            Self::HostIpc => scc.allow_host_ipc,
            Self::HostPaths => scc.allow_host_dir,
        }
    }

    fn is_asked_by(self, scc: &Scc, pod: Pod<'_>, needs_root: bool) -> bool {
        let mut ports = pod.containers().flat_map(|(_, container)| &container.ports);
        match self {
            Self::Privileged => false,
            Self::Capabilities => further_capabilities(scc).all(|name| {
                pod.containers().any(|(_, container)| container.security.capabilities.add.iter().any(|it| it == name))
            }),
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

/// What it allows or adds beyond the one capability that `restricted-v2` allows.
fn further_capabilities(scc: &Scc) -> impl Iterator<Item = &str> {
    let names = scc.allowed_capabilities.iter().chain(scc.default_add_capabilities.iter());
    names.filter(|name| *name != "NET_BIND_SERVICE")
}

/// A privileged container has every power already.
pub(crate) fn is_narrow_for(scc: &Scc, pod: Pod<'_>, needs_root: bool) -> bool {
    pod.is_privileged()
        || Power::ALL.into_iter().all(|power| !power.is_given_by(scc) || power.is_asked_by(scc, pod, needs_root))
}
