//! The node's network, processes, IPC, ports and user namespace.

use crate::pods::pod::{Place, Pod};
use crate::pods::profile::Scc;
use crate::pods::profile::scc::UserNamespaceLevel;
use crate::pods::trial::{Field, Trial, is_not_allowed};
use crate::rule::Rule;

pub(super) fn check(trial: &mut Trial<'_>, scc: &Scc) {
    let spec = trial.pod.spec;
    let namespaces = [
        ("hostNetwork", spec.host_network, scc.allow_host_network),
        ("hostPID", spec.host_pid, scc.allow_host_pid),
        ("hostIPC", spec.host_ipc, scc.allow_host_ipc),
    ];
    for (key, is_asked, is_allowed) in namespaces {
        if is_asked && !is_allowed {
            let path = |pod: Pod<'_>| pod.path(Place::Pod).key(key);
            trial.violate(Rule::HostAccess, Field::Other(Place::Pod, &path), &|| is_not_allowed(true, false));
        }
    }
    if !scc.allow_host_ports {
        check_ports(trial);
    }
    if scc.user_namespace_level == UserNamespaceLevel::RequirePodLevel && spec.host_users != Some(false) {
        let path = |pod: Pod<'_>| pod.path(Place::Pod).key("hostUsers");
        let found = if spec.host_users.is_some() { "true" } else { "unset" };
        trial.violate(Rule::UserNamespace, Field::Other(Place::Pod, &path), &|| is_not_allowed(found, false));
    }
}

fn check_ports(trial: &mut Trial<'_>) {
    let pod = trial.pod;
    for (place, container) in pod.containers() {
        for (index, port) in container.ports.iter().enumerate() {
            // The API server copies the port under hostNetwork, but only once the template is a Pod.
            let is_implied = pod.spec.host_network && port.host_port == 0;
            let (number, why) =
                if is_implied { (port.container_port, " through hostNetwork") } else { (port.host_port, "") };
            if number > 0 {
                let path = |pod: Pod<'_>| pod.path(place).key("ports").index(index).key("hostPort");
                let problem = || is_not_allowed(format_args!("{number}{why}"), "no host ports");
                trial.violate(Rule::HostAccess, Field::Other(place, &path), &problem);
            }
        }
    }
}
