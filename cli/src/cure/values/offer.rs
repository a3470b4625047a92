//! Puts the values that the search has found first among the cures of each report that they end.

use clusterfit_policy::Outcome;
use clusterfit_policy::settings::RepairKind;

use super::criteria::Criteria;
use super::found::FoundValues;
use super::judged_rendering::Workload;
use crate::model::{Advice, BeyondValues, Cure, Judged, Loss, Proof, Report, Step, Verdict};
use crate::read::charts::{Chart, spelled};

/// `objects` are the chart's own, and have been traced.
pub fn offer(chart: &Chart, objects: &mut [&mut Judged<'_>], criteria: &Criteria<'_>) {
    if !criteria.is_unmet_by(objects) {
        return;
    }
    // The findings stand without it, and `fix` tells the error.
    let Ok(found) = FoundValues::search(chart, criteria) else { return };
    let values = Cure::from(Step::Values(found.values.clone()));
    let losses = found.losses.iter().cloned().map(Loss::Values);
    let cure = values.clone().losing(losses.chain(found.drops_uids_unseen.then_some(Loss::UnreadImageFiles)));
    for object in objects {
        found.correct_advice(object, criteria);
        let Some(key) = chart.rendering.key_of(object.manifest) else { continue };
        let (Some(before), after) = (found.before.workloads.get(key), found.after.workloads.get(key)) else { continue };
        for report in object.reports.iter_mut().filter(|_| !found.values.changes.is_empty()) {
            if is_ended(report, before, after) {
                report.cures.insert(0, cure.clone().proven(Proof::Rendered));
                // Nobody needs to edit a template then, unless to do without the grant.
                for finding in report.findings.iter().filter(|_| !found.values.needs_admin) {
                    object.traces.entry(finding.path.clone()).and_modify(|trace| trace.advice = None);
                }
            } else if report.outcome == Outcome::Refused && after.is_some_and(|after| after.errors < before.errors) {
                report.cures.push(values.clone().proven(Proof::Refuted));
            }
        }
    }
}

/// The search does not see what a later step has found, such as a container that fails to start.
fn is_ended(report: &Report, before: &Workload, after: Option<&Workload>) -> bool {
    let mut rules = report.findings.iter().map(|finding| finding.rule);
    rules.clone().all(|rule| before.rules.contains(&rule))
        && after.is_none_or(|after| match report.outcome {
            Outcome::Refused => after.verdict == Verdict::Admitted,
            _ => after.verdict == Verdict::Admitted && !rules.any(|rule| after.rules.contains(&rule)),
        })
}

impl FoundValues {
    /// Brings what the search has learnt into the advice of a traced object.
    pub fn correct_advice(&self, object: &mut Judged<'_>, criteria: &Criteria<'_>) {
        let may_drop_ids = criteria.options.repairs.kinds.contains(&RepairKind::DropIds);
        for trace in object.traces.values_mut() {
            let is_required = self.required.iter().any(|key| trace.values_key == Some(spelled(key)));
            match &mut trace.advice {
                Some(Advice::BeyondValues { cause: cause @ BeyondValues::Harm, .. }) if is_required => {
                    *cause = BeyondValues::Schema;
                }
                Some(Advice::BeyondValues { cause: cause @ BeyondValues::Harm, added, .. }) if !may_drop_ids => {
                    (*cause, *added) = (BeyondValues::NoKeyToAdd, object.repairs.clone());
                }
                Some(Advice::OnlyIfStrict(_)) if criteria.is_strict => trace.advice = None,
                _ => {}
            }
        }
    }
}
