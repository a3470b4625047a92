//! The verdict on a request, or on a part of it.

use super::namespaces::RangeMatter;
use super::owners::OwnerMatter;
use super::pods::{Admission, PodMatter};
use crate::decision::Outcome;
use crate::json::{Edit, Path};
use crate::lookup::LookupError;
use crate::settings::Action;

#[derive(Default)]
pub(crate) struct Verdict {
    pub objections: Vec<Objection>,
    /// What admission writes besides repairs.
    pub defaults: Vec<Edit>,
    pub admissions: Vec<Admission>,
    pub proposed_repairs: Vec<Edit>,
}

/// Something that a check has to say.
pub(crate) struct Objection {
    pub outcome: Outcome,
    pub matter: Matter,
    pub is_cured_by_proposal: bool,
}

pub(crate) enum Matter {
    /// A failed look-up has stopped a check. Nothing is granted or patched.
    FailedLookup(LookupError),
    PastLimit(Path, Limit),
    Pod(PodMatter),
    Owner(OwnerMatter),
    Range(RangeMatter),
}

pub(crate) enum Limit {
    Containers(usize),
    ChangedTemplates(usize),
    Templates(usize),
    Work,
}

impl Action {
    /// The outcome of a violation that is not repaired.
    pub fn on_violation(self) -> Outcome {
        if self.enforces() { Outcome::Refused } else { Outcome::Warned }
    }
}

impl Verdict {
    pub fn of(outcome: Outcome, matter: Matter) -> Self {
        let mut verdict = Self::default();
        verdict.object(outcome, matter);
        verdict
    }

    pub fn object(&mut self, outcome: Outcome, matter: Matter) {
        self.objections.push(Objection { outcome, matter, is_cured_by_proposal: false });
    }

    pub fn extend(&mut self, other: Self) {
        self.objections.extend(other.objections);
        self.defaults.extend(other.defaults);
        self.admissions.extend(other.admissions);
        self.proposed_repairs.extend(other.proposed_repairs);
    }

    pub fn refusals(&self) -> impl Iterator<Item = &Objection> {
        self.objections.iter().filter(|objection| objection.outcome == Outcome::Refused)
    }

    pub fn is_refused(&self) -> bool {
        self.refusals().next().is_some()
    }

    /// Takes the edits of `repaired`, which is the verdict on the same thing under the action `repair`.
    pub fn propose(&mut self, repaired: Self) {
        let is_enough = !repaired.is_refused();
        for objection in repaired.objections {
            if let Outcome::Repaired(edits) = objection.outcome {
                self.proposed_repairs.extend(edits);
            }
        }
        if is_enough && self.is_refused() && !self.proposed_repairs.is_empty() {
            self.objections.iter_mut().for_each(|objection| objection.is_cured_by_proposal = true);
            self.admissions = repaired.admissions;
        }
    }
}
