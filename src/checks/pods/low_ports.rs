//! The repair `low-ports`: a safe sysctl lets a process that is not root listen on a port below 1024.

use super::case::Case;
use super::guards::against_any_change;
use super::runs_as::RunsAs;
use super::selection::{Selection, Winner};
use super::trial::Writable;
use crate::decision::Outcome;
use crate::json::{Edit, Text, Value};
use crate::model::image::ImageUser;
use crate::model::pod::{Pod, Scope};
use crate::model::profile::Profile;
use crate::model::spec::{Container, Sysctl};
use crate::model::sysctl::{FIRST_UNPRIVILEGED_PORT, LOW_PORT_SYSCTL};
use crate::settings::RepairKind;
use crate::verdict::pods::{MadeRepair, PodMatter};
use crate::verdict::{Matter, Verdict};

const BIND_CAPABILITY: &str = "NET_BIND_SERVICE";

pub(super) fn is_switched_on(selection: &Selection<'_>) -> bool {
    selection.context.settings.pods.repairs().contains(&RepairKind::LowPorts)
}

/// Sets the sysctl, if the pod needs it and its profile then still admits it.
pub(super) fn repair(selection: &Selection<'_>, case: Case<'_>, winner: Winner<'_>) -> Option<Verdict> {
    let (pod, profile) = (case.pod, winner.profile);
    // Kubernetes forbids the sysctl beside hostNetwork, and an author's own value stands.
    if !matches!(case.writable, Writable::Everywhere) || pod.spec.host_network || has_sysctl(pod) {
        return None;
    }
    let containers = pod.containers().map(|(_, container)| container);
    let ports = containers.filter(|container| !can_bind(selection, pod, container, profile)).flat_map(|it| &it.ports);
    let port =
        ports.map(|port| port.container_port).filter(|port| (1..FIRST_UNPRIVILEGED_PORT).contains(port)).min()?;
    let mut spec = pod.spec.clone();
    spec.security.sysctls.push(Sysctl { name: LOW_PORT_SYSCTL.into() });
    if against_any_change(case, &|stored| !has_sysctl(stored)).is_some()
        || !selection.fits(Pod { spec: &spec, ..pod }, profile)
    {
        return None;
    }
    let path = pod.security_path(Scope::Pod, &["sysctls"]);
    let sysctl = Value::Map(vec![("name", LOW_PORT_SYSCTL.into()), ("value", Value::Text(port.to_string()))]);
    let edit = match pod.spec.security.sysctls.len() {
        0 => Edit::set(path.clone(), Value::List(vec![sysctl])),
        count => Edit::set(path.clone().index(count), sysctl),
    };
    let matter = PodMatter::Repaired { profile: profile.name.to_owned(), repair: MadeRepair::LowPort(path, port) };
    Some(Verdict::of(Outcome::Repaired(vec![edit]), Matter::Pod(matter)))
}

fn has_sysctl(pod: Pod<'_>) -> bool {
    pod.spec.security.sysctls.iter().any(|sysctl| sysctl.name.replace('/', ".") == LOW_PORT_SYSCTL)
}

/// Only root with the capability can. An image whose user is unknown may be root.
fn can_bind<'p>(selection: &Selection<'_>, pod: Pod<'p>, container: &'p Container<'p>, profile: &Profile<'_>) -> bool {
    let is_root = match selection.runs_as(pod, container, profile) {
        RunsAs::Written(uid) | RunsAs::Assigned(Some(uid)) => uid == 0,
        RunsAs::Assigned(None) | RunsAs::ImageUser { must_be_non_root: true } => false,
        RunsAs::ImageUser { .. } => {
            selection.images.known(&container.image).is_none_or(|user| user == ImageUser::Uid(0))
        }
    };
    let covers = |name: &str| matches!(name, "ALL" | BIND_CAPABILITY);
    let lists = |names: &[Text<'_>]| names.iter().any(|name| covers(name));
    let capabilities = &container.security.capabilities;
    let is_dropped =
        lists(&capabilities.drop) || profile.scc.is_some_and(|scc| scc.required_drop_capabilities.iter().any(covers));
    is_root && (lists(&capabilities.add) || !is_dropped)
}
