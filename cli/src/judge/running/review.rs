//! One pod under review, and the means to judge a cure before it is offered.

use clusterfit_policy::settings::Platform;
use clusterfit_policy::{Finding, MAX_FINDINGS, Outcome};

use super::subject::{Stages, Subject};
use crate::judge::prover::{PodProver, Prover};
use crate::model::{Judged, Report};

pub(super) struct Review<'r> {
    pub subjects: Vec<Subject<'r>>,
    pub platform: Platform,
    pub prover: PodProver<'r>,
}

impl Review<'_> {
    /// Visits each pod that can be read.
    pub fn each(object: &Judged<'_>, prover: &Prover<'_, '_>, mut visit: impl FnMut(&Review<'_>)) {
        let options = prover.admitter.options;
        for prover in prover.pods(object) {
            let Ok(stages) = Stages::of(prover.pod) else { continue };
            visit(&Review { subjects: stages.subjects(options), platform: options.platform, prover });
        }
    }

    /// None if there are no findings. `predicate` reads on from the object's name.
    pub fn report(&self, outcome: Outcome, predicate: &str, mut findings: Vec<Finding>) -> Option<Report> {
        let unlisted = findings.len().saturating_sub(MAX_FINDINGS);
        findings.truncate(MAX_FINDINGS);
        let headline = || format!("{} {predicate}", self.prover.judged.manifest.identity.describe());
        (!findings.is_empty()).then(|| Report { unlisted, ..Report::new(outcome, headline(), findings) })
    }

    /// An operator that puts a pod together also gives it commands, which are not known.
    pub fn knows_commands(&self) -> bool {
        self.prover.judged.assembly.is_none()
    }

    pub fn is_refused(&self) -> bool {
        self.subjects.iter().any(|subject| subject.admitted.is_none())
    }
}
