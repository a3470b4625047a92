//! One pod under review, and the means to judge a cure before it is offered.

use clusterfit_policy::json::Edit;
use clusterfit_policy::settings::Platform;
use clusterfit_policy::{Finding, MAX_FINDINGS, Outcome};

use super::subject::Subject;
use crate::model::{Cure, Proof, Report};

pub(super) struct Review<'r> {
    /// Such as `Deployment web`.
    pub name: String,
    pub subjects: Vec<Subject<'r>>,
    pub platform: Platform,
    /// An operator that puts a pod together also gives it commands, which are not known.
    pub knows_commands: bool,
    /// Whether the pod would be admitted with its repairs and these edits.
    pub admits: &'r dyn Fn(&[Edit]) -> bool,
}

impl Review<'_> {
    /// None if there are no findings. `predicate` reads on from the object's name.
    pub fn report(&self, outcome: Outcome, predicate: &str, mut findings: Vec<Finding>) -> Option<Report> {
        let unlisted = findings.len().saturating_sub(MAX_FINDINGS);
        findings.truncate(MAX_FINDINGS);
        let headline = format!("{} {predicate}", self.name);
        (!findings.is_empty()).then(|| Report { unlisted, ..Report::new(outcome, headline, findings) })
    }

    /// None if the pod would not be admitted with it.
    pub fn proven(&self, cure: Cure) -> Option<Cure> {
        (self.admits)(&cure.edits()).then(|| cure.proven(Proof::Admitted))
    }

    pub fn is_refused(&self) -> bool {
        self.subjects.iter().any(|subject| subject.admitted.is_none())
    }
}
