//! `fs-group`: an admitted pod whose data seems to belong to a user of its own, and would get the group that the SCC fills in.

use clusterfit_policy::{Finding, Outcome, Rule};

use super::review::Review;
use super::subject::Subject;
use crate::model::{Cure, Report, Step};

const PROBLEM: &str = "is not set, so the SCC fills one in, and the kubelet changes the group and the modes of all \
                       that the pod's claims hold";

pub(super) fn check(review: &Review<'_>) -> Option<Report> {
    let mut regrouped =
        review.subjects.iter().filter(|it| it.storage.data().is_some() && it.gets_fs_group() && it.has_claim());
    let (subject, keeping) = regrouped.find_map(|subject| Some((subject, keeping_the_data(review, subject)?)))?;
    let finding = Finding::new(Rule::FsGroup, subject.pod_path().keys(&["securityContext", "fsGroup"]), PROBLEM);
    let report = review.report(Outcome::Warned, "may change its data for good", vec![finding])?;
    let report = report.note("This matters for data that was written under other IDs, as on another cluster.");
    Some(report.cure(review.prover.as_repair(keeping)))
}

/// None unless the image or the pod shows whom the data belongs to on plain Kubernetes.
fn keeping_the_data(review: &Review<'_>, subject: &Subject<'_>) -> Option<Cure> {
    if subject.is_uid_assigned() {
        return Some(subject.keeping_by_grant(subject.fit.as_ref()?.before.as_ref()?.uid));
    }
    let uid = subject.written.run_as_user().filter(|_| subject.written.pod.host_users == Some(false))?;
    // This SCC assigns no UID, and stops an image that is root's.
    review.subjects.iter().all(|it| it.written.run_as_user().is_some()).then_some(())?;
    let pin = review.prover.pod.pinning("nonroot-v2");
    Some(Cure::editing(Step::Edit, [pin]).and(subject.keeping_by_grant(uid.try_into().ok()?)))
}
