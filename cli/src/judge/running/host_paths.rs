//! `host-path-selinux`: an SCC may admit a host path that SELinux then keeps the container from reading.

use clusterfit_policy::settings::Platform;
use clusterfit_policy::text::Shown;
use clusterfit_policy::{Finding, Outcome, Rule};
use k8s_openapi::api::core::v1::Volume;

use super::review::Review;
use super::subject::Subject;
use crate::model::{InPod, Report};

pub(super) fn check(review: &Review<'_>) -> Option<Report> {
    let first = review.subjects.first().filter(|_| review.platform == Platform::OpenShift)?;
    let finding = |(index, volume): (usize, &Volume)| {
        let host_path = Shown(&volume.host_path.as_ref()?.path);
        let mounts_it = |container: &InPod<'_>| container.mounts().any(|mount| mount.name == volume.name);
        let reader =
            review.subjects.iter().map(Subject::running).filter(mounts_it).find(|found| is_confined(*found))?;
        let path = first.pod_path().key("volumes").index(index).keys(&["hostPath", "path"]);
        let name = Shown(&reader.container.name);
        let problem = format!("is {host_path}, and SELinux keeps container {name} from most host paths, even as root");
        Some(Finding::new(Rule::HostPathSeLinux, path, problem))
    };
    let findings = first.written.volumes().enumerate().filter_map(finding).collect();
    let report = review.report(Outcome::Warned, "may be denied access to the node's files", findings)?;
    Some(report.advice("give the path the SELinux type container_file_t on each node").advice(
        "set securityContext.seLinuxOptions.type: spc_t, which frees the container from SELinux; \
         `clusterfit grant` then prints what allows it",
    ))
}

/// CRI-O applies no label to a privileged container, or to one that shares the node's processes or IPC.
fn is_confined(container: InPod<'_>) -> bool {
    !container.is_privileged()
        && container.pod.host_pid != Some(true)
        && container.pod.host_ipc != Some(true)
        && container.selinux_type().is_none_or(|name| name == "container_t")
}
