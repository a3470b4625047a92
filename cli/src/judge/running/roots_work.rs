//! What a manifest asks for that only root can use, in a container that gets an assigned UID.

use clusterfit_policy::text::list;
use clusterfit_policy::{Finding, Outcome, Rule};

use super::review::Review;
use super::subject::Subject;
use crate::model::{Cure, FIRST_UNPRIVILEGED_PORT, Report};
use crate::tools::images::Capabilities;

pub(super) fn check(review: &Review<'_>) -> Vec<Report> {
    let of_subject = |subject: &Subject<'_>| {
        let report = review.report(Outcome::Warned, "asks for what an assigned UID cannot use", unusable(subject))?;
        Some(report.cure(keeping_root(review, subject, true)))
    };
    review.subjects.iter().filter(|subject| subject.was_root() != Some(false)).filter_map(of_subject).collect()
}

/// A repair only if the need is sure, and the image is seen to be root's.
pub(super) fn keeping_root(review: &Review<'_>, subject: &Subject<'_>, is_sure: bool) -> Cure {
    let cure = subject.keeping_by_grant(0);
    if is_sure && subject.was_root() == Some(true) && !cure.edits.is_empty() {
        review.prover.as_repair(cure)
    } else {
        cure
    }
}

fn unusable(subject: &Subject<'_>) -> Vec<Finding> {
    let (written, mut findings) = (subject.written, Vec::new());
    if !subject.is_uid_assigned() {
        return findings;
    }
    let added = written.added_capabilities() - Capabilities::NET_BIND_SERVICE;
    if !added.is_empty() {
        let problem = format!("has {}, which gives a process that is not root nothing", list(added.names()));
        findings.push(Finding::new(
            Rule::Capabilities,
            subject.path.clone().keys(&["securityContext", "capabilities", "add"]),
            problem,
        ));
    }
    // Most programs that use the node are made to run without root, so these count only for an image that is root.
    if subject.was_root() == Some(true) {
        for (index, _) in subject.mounted_volumes().filter(|(_, volume)| volume.host_path.is_some()) {
            findings.push(Finding::new(
                Rule::Volumes,
                subject.pod_path().key("volumes").index(index),
                "is a path of the node, which may be open only to root",
            ));
        }
        let mut ports = written.container.ports.iter().flatten().filter(|_| written.pod.host_network == Some(true));
        if ports.any(|port| port.container_port < FIRST_UNPRIVILEGED_PORT) {
            findings.push(Finding::new(
                Rule::HostAccess,
                subject.pod_path().key("hostNetwork"),
                "is true, and on the node only root may bind a low port",
            ));
        }
    }
    findings
}
