//! `run-as-group`: an assigned UID reaches an image's files through group 0, and `runAsGroup` takes that away.

use std::collections::BTreeMap;

use clusterfit_policy::json::{Edit, Value};
use clusterfit_policy::{Finding, Outcome, Rule};

use super::review::Review;
use super::subject::Subject;
use crate::model::{Cure, Loss, Report, Step};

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
    let removals = report.findings.iter().map(|finding| Edit::remove(finding.path.clone()));
    let removing = Cure::editing(Step::RemoveGroup, removals).losing([Loss::FilesOfGroup]);
    // The group went with the UID that `fix` removes, and is no choice of its own.
    let follows_repair = review.subjects.iter().any(|subject| subject.dropped_uid().is_some());
    if first.storage.data().is_none() {
        return Some(report.cure(if follows_repair { review.prover.as_repair(removing) } else { removing }));
    }
    let written = first.repaired.of_pod(|pod| pod.supplemental_groups.as_ref()).into_iter().flatten();
    let groups = Value::List(written.copied().chain([0]).map(Value::Int).collect());
    let edit = Edit::set(first.pod_path().keys(&["securityContext", "supplementalGroups"]), groups);
    let adding = review.prover.proven(Cure::editing(Step::AddGroup0, [edit]));
    Some(adding.into_iter().chain([removing.losing([Loss::DataOfPresentIds])]).fold(report, Report::cure))
}
