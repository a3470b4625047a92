//! The request that a verdict is about, and the headlines that name its object.

use crate::cure::Cure;
use crate::decision::{Finding, Outcome, Report};
use crate::json::Path;
use crate::lookup::LookupError;
use crate::model::request::Request;
use crate::options::Options;
use crate::settings::Settings;
use crate::text::Shown;

#[derive(Clone, Copy)]
pub(crate) struct Occasion<'o> {
    pub request: &'o Request<'o>,
    pub settings: &'o Settings,
    pub options: &'o Options,
}

impl Occasion<'_> {
    /// A report whose headline is the object's name and this predicate.
    pub(super) fn report(self, outcome: Outcome, predicate: &str, findings: Vec<Finding>) -> Report {
        Report::new(outcome, format!("{} {predicate}", self.request.describe()), findings)
    }

    /// The report on a pod that is not admitted, with the profile that explains it.
    pub(super) fn pod_violation(self, outcome: Outcome, profile: Option<&str>, findings: Vec<Finding>) -> Report {
        let verdict = match outcome {
            _ if !self.request.kind.is_pod() => "would get no pods",
            _ if self.options.is_object_stored => "does not comply",
            Outcome::Warned => "would be refused",
            _ => "is refused",
        };
        let profile = profile.map(|profile| format!(" (profile {})", Shown(profile))).unwrap_or_default();
        self.report(outcome, &format!("{verdict} in namespace {}{profile}", Shown(&self.request.namespace)), findings)
    }

    pub(super) fn failed_lookup(self, outcome: Outcome, predicate: &str, error: &LookupError) -> Report {
        let mut report =
            self.report(outcome, predicate, vec![Finding::new(error.rule(), Path::default(), error.to_string())]);
        report.cures.extend((self.options.lookup_advice)(error).map(Cure::Advice));
        report
    }
}
