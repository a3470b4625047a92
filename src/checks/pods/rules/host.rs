//! The node's network, processes, IPC, ports and user namespace.

use crate::checks::pods::trial::{Field, Trial};
use crate::model::pod::{Pod, Scope};
use crate::model::rule::Rule;
use crate::model::scc::{Scc, UserNamespaceLevel};
use crate::verdict::violations::{Fault, Switch};

pub(super) fn check(trial: &mut Trial<'_>, scc: &Scc) {
    let spec = trial.pod.spec;
    let namespaces = [
        ("hostNetwork", Switch::HostNetwork, spec.host_network, scc.allow_host_network),
        ("hostPID", Switch::HostPid, spec.host_pid, scc.allow_host_pid),
        ("hostIPC", Switch::HostIpc, spec.host_ipc, scc.allow_host_ipc),
    ];
    for (key, switch, is_asked, is_allowed) in namespaces {
        if is_asked && !is_allowed {
            let path = |pod: Pod<'_>| pod.path(Scope::Pod).key(key);
            trial.violate(Rule::HostAccess, Field::Other(Scope::Pod, &path), &|| Fault::Switch(switch));
        }
    }
    if !scc.allow_host_ports {
        check_ports(trial);
    }
    let needs_user_namespace = scc.user_namespace_level == UserNamespaceLevel::RequirePodLevel
        && trial.settings.openshift_version.knows_user_namespaces_and_image_volumes();
    if needs_user_namespace && spec.host_users != Some(false) {
        let path = |pod: Pod<'_>| pod.path(Scope::Pod).key("hostUsers");
        let fault = || Fault::HostUsers { is_written: spec.host_users.is_some() };
        trial.violate(Rule::UserNamespace, Field::Other(Scope::Pod, &path), &fault);
    }
}

fn check_ports(trial: &mut Trial<'_>) {
    let pod = trial.pod;
    for (scope, container) in pod.containers() {
        for (index, port) in container.ports.iter().enumerate() {
            // The API server copies the port under hostNetwork, but only once the template is a Pod.
            let is_implied = pod.spec.host_network && port.host_port == 0;
            let port = if is_implied { port.container_port } else { port.host_port };
            if port > 0 {
                let path = |pod: Pod<'_>| pod.path(scope).key("ports").index(index).key("hostPort");
                trial.violate(Rule::HostAccess, Field::Other(scope, &path), &|| Fault::HostPort { port, is_implied });
            }
        }
    }
}
