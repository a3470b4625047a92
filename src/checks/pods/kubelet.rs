//! What a node refuses whatever the SCC and whatever the image.

use super::selection::Selection;
use super::user_namespace::assigns_unmapped_ids;
use crate::decision::Outcome;
use crate::json::Path;
use crate::model::pod::{Pod, Scope};
use crate::model::profile::Profile;
use crate::model::sysctl::{Reach, is_safe};
use crate::verdict::listed::Listed;
use crate::verdict::pods::{KubeletFault, PodMatter};
use crate::verdict::{Matter, Verdict};

fn sysctls<'p>(pod: Pod<'p>) -> impl Iterator<Item = (usize, &'p str, bool)> {
    pod.spec.security.sysctls.iter().enumerate().map(move |(index, sysctl)| {
        let changes_node = match Reach::of(&sysctl.name) {
            Reach::Network => pod.spec.host_network,
            Reach::Ipc => pod.spec.host_ipc,
            Reach::WholeNode => true,
        };
        (index, sysctl.name.as_ref(), changes_node)
    })
}

fn sysctl_path(pod: Pod<'_>, index: usize) -> Path {
    pod.security_path(Scope::Pod, &["sysctls"]).index(index)
}

/// The faults with which no node starts the pod.
pub(super) fn certain_faults(pod: Pod<'_>) -> impl Iterator<Item = (Path, KubeletFault)> {
    let roots = pod.containers().filter(move |(_, container)| {
        pod.uid_of(container) == Some(0) && pod.effective(container, |security| security.run_as_non_root) == Some(true)
    });
    let roots = roots.map(move |(scope, container)| {
        let written_in = if container.security.own.run_as_user.is_some() { scope } else { Scope::Pod };
        let fault = KubeletFault::RootUnderNonRoot { container: container.name.to_string() };
        (pod.security_path(written_in, &["runAsUser"]), fault)
    });
    let of_the_node = sysctls(pod).filter(|(.., changes_node)| *changes_node);
    roots.chain(of_the_node.map(move |(index, name, _)| {
        (sysctl_path(pod, index), KubeletFault::NodeSysctl(name.to_owned(), Reach::of(name)))
    }))
}

pub(super) fn refusals(selection: &Selection<'_>, pod: Pod<'_>) -> Verdict {
    objecting(selection.action.on_violation(), &mut certain_faults(pod))
}

/// What keeps an admitted pod from starting on most nodes.
pub(super) fn warnings(selection: &Selection<'_>, pod: Pod<'_>, profile: &Profile<'_>) -> Verdict {
    let release = selection.context.settings.openshift_version;
    let unsafe_sysctls = sysctls(pod)
        .filter(|(_, name, changes_node)| !changes_node && !is_safe(&name.replace('/', "."), release))
        .map(|(index, name, _)| (sysctl_path(pod, index), KubeletFault::UnsafeSysctl(name.to_owned())));
    let is_unmapped = pod.spec.host_users == Some(false) && assigns_unmapped_ids(selection, pod, profile);
    let unmapped = is_unmapped.then(|| {
        (pod.path(Scope::Pod).key("hostUsers"), KubeletFault::UnmappedIds { profile: profile.name.to_owned() })
    });
    objecting(Outcome::Warned, &mut unsafe_sysctls.chain(unmapped))
}

fn objecting(outcome: Outcome, faults: &mut dyn Iterator<Item = (Path, KubeletFault)>) -> Verdict {
    match Listed::of(faults, |fault| fault) {
        faults if faults.is_empty() => Verdict::default(),
        faults => Verdict::of(outcome, Matter::Pod(PodMatter::Kubelet(faults))),
    }
}
