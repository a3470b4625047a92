//! `run-as-group`: an assigned UID reaches an image's files through group 0, and `runAsGroup` takes that away.

use std::collections::BTreeMap;

use clusterfit_policy::Rule;
use clusterfit_policy::json::{Edit, Value};
use clusterfit_policy::{Finding, Outcome, Report};

use super::review::Review;
use super::subject::Subject;

pub(super) fn check(review: &Review<'_>) -> Option<Report> {
    let left_behind = |subject: &Subject<'_>| {
        let is_in_group_0 = subject.running().supplemental_groups().any(|group| group == 0);
        let group = subject.repaired.run_as_group().filter(|group| *group != 0 && !is_in_group_0)?;
        // Where the image has been read, `image-files` says what is really lost.
        (subject.is_uid_assigned() && subject.fit.is_none()).then(|| (subject.run_as_group_path(), group))
    };
    let finding = |(path, group)| {
        let problem = format!("is {group}, which takes the assigned UID out of group 0");
        Finding { found: Some(Value::Int(group)), ..Finding::new(Rule::RunAsGroup, path, problem) }
    };
    let by_path: BTreeMap<_, _> = review.subjects.iter().filter_map(left_behind).collect();
    let findings = by_path.into_iter().map(finding).collect();
    let report = review.report(Outcome::Warned, "may not be able to write its image's folders", findings)?;
    let note = "An image that is made for an assigned UID gives its writable folders to group 0.";
    let (report, first) = (report.note(note), review.subjects.first()?);
    if first.storage.data().is_none() {
        return Some(report.advice("remove runAsGroup, unless the image's files belong to that group"));
    }
    let written = first.written.of_pod(|pod| pod.supplemental_groups.as_ref()).into_iter().flatten();
    let groups = Value::List(written.copied().chain([0]).map(Value::Int).collect());
    let adding =
        (review.admits)(&[Edit::set(first.pod_path().keys(&["securityContext", "supplementalGroups"]), groups)])
            .then_some("add 0 to supplementalGroups, which keeps the group that the data on its volumes may belong to");
    let removing = "remove runAsGroup, unless the image's files or the data on its volumes belong to that group";
    Some(adding.into_iter().chain([removing]).fold(report, Report::advice))
}
