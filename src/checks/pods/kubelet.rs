//! What a node refuses whatever the SCC.

use super::images::ImageFacts;
use super::selection::Selection;
use super::user_namespace::has_unmapped_ids;
use crate::checks::context::Context;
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

/// What keeps an admitted pod from starting: on most nodes, and under this profile on any.
pub(super) fn once_admitted(selection: &Selection<'_>, pod: Pod<'_>, profile: &Profile<'_>) -> Verdict {
    let unmapped = has_unmapped_ids(selection, pod, profile).then(|| {
        (pod.path(Scope::Pod).key("hostUsers"), KubeletFault::UnmappedIds { profile: profile.name.to_owned() })
    });
    let mut verdict = objecting(selection.action.on_violation(), &mut unmapped.into_iter());
    verdict.extend(objecting(Outcome::Warned, &mut unsafe_sysctls(selection.context, pod)));
    verdict
}

fn unsafe_sysctls(context: &Context<'_>, pod: Pod<'_>) -> impl Iterator<Item = (Path, KubeletFault)> {
    let release = context.settings.openshift_version;
    sysctls(pod)
        .filter(move |(_, name, changes_node)| !changes_node && !is_safe(&name.replace('/', "."), release))
        .map(move |(index, name, _)| (sysctl_path(pod, index), KubeletFault::UnsafeSysctl(name.to_owned())))
}

/// What the node says of a pod that no profile judges. Nothing assigns it a UID, so its images' users stand.
pub(super) fn as_written(context: &Context<'_>, images: &ImageFacts<'_>, pod: Pod<'_>) -> Verdict {
    let verified = pod.containers().filter(|(_, container)| {
        pod.uid_of(container).is_none() && pod.effective(container, |security| security.run_as_non_root) == Some(true)
    });
    let refused = verified.filter_map(|(scope, container)| {
        let user = images.known(&container.image).filter(|user| user.non_root_uid().is_none())?;
        Some((
            pod.path(scope).key("image"),
            KubeletFault::ImageUnderNonRoot { image: container.image.to_string(), user },
        ))
    });
    let mut verdict = objecting(Outcome::Refused, &mut certain_faults(pod).chain(refused));
    verdict.extend(objecting(Outcome::Warned, &mut unsafe_sysctls(context, pod)));
    verdict
}

fn objecting(outcome: Outcome, faults: &mut dyn Iterator<Item = (Path, KubeletFault)>) -> Verdict {
    match Listed::of(faults, |fault| fault) {
        faults if faults.is_empty() => Verdict::default(),
        faults => Verdict::of(outcome, Matter::Pod(PodMatter::Kubelet(faults))),
    }
}
