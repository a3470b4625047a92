//! The cures for a Pod Security finding that change the pod, and leave the namespace's level as it is.

use clusterfit_policy::model::pod::REQUIRED_SCC_ANNOTATION;
use clusterfit_policy::model::stock;
use clusterfit_policy::{Edit, Rule};

use crate::judge::prover::PodProver;
use crate::model::{Cure, Pod, Report, Step};

/// What Pod Security says of the pod, with all its cures.
pub(super) fn check(case: PodProver<'_>) -> Option<Report> {
    let (pod, pod_security, object) = (case.pod, case.prover.pod_security, case.prover.object);
    let mut report = pod_security.check(object, pod)?;
    if report.findings.iter().all(|finding| finding.rule == Rule::PodSecurity) {
        let proven = |cure| case.proven_if(cure, |after| pod_security.check(object, after).is_none());
        // `anyuid` wins by its priority and fills in little. An SCC that everyone has may satisfy both.
        let has_grant = pod.choice().is_some_and(|choice| !stock::FOR_ALL.contains(&choice.profile.as_str()));
        let pin = stock::FOR_ALL.into_iter().filter(|_| has_grant).find_map(|scc| proven(pinning(pod, scc)));
        let hardening =
            pod_security.hardening(object, pod).and_then(|edits| proven(Cure::editing(Step::Harden, edits)));
        let by_hand = hardening.unwrap_or_else(|| Cure::advice("change those fields to what the level allows"));
        report.cures.splice(..0, pin.into_iter().chain([by_hand]));
        report.cures.sort_by_key(Cure::risks_data);
    }
    Some(report)
}

fn pinning(pod: &Pod, scc: &str) -> Cure {
    let annotation = pod.metadata.clone().keys(&["annotations", REQUIRED_SCC_ANNOTATION]);
    Cure::editing(Step::PinToFillIn(scc.to_owned()), [Edit::set(annotation, scc.into())])
}
