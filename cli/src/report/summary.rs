//! How each object has fared, and the counts of the whole run.

use std::fmt::{self, Display};

use clusterfit_policy::Rule;
use serde::Serialize;

use crate::model::{Admission, Judged, Severity, Verdict};

/// The verdict, but with the objects set apart that pass only because too little is known. The worst comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Standing {
    Refused,
    Repairable,
    /// Its pods, which were recognised by their shape alone, would be refused.
    LikelyRefused,
    NotJudged,
    Admitted,
}

impl Standing {
    pub fn of(object: &Judged<'_>) -> Self {
        let reported = object.reports.iter().flat_map(|report| &report.findings);
        let mut findings = reported.chain(object.accepted.iter().map(|accepted| &accepted.finding));
        match object.verdict {
            Verdict::Refused => Self::Refused,
            Verdict::Repairable => Self::Repairable,
            Verdict::Admitted if object.pods.iter().any(|pod| matches!(pod.admission, Admission::Refused)) => {
                Self::LikelyRefused
            }
            Verdict::Admitted if findings.any(|finding| finding.rule == Rule::NotJudged) => Self::NotJudged,
            Verdict::Admitted => Self::Admitted,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Refused => "refused",
            Self::Repairable => "repairable",
            Self::LikelyRefused => "likely refused",
            Self::NotJudged => "not judged",
            Self::Admitted => "admitted",
        }
    }
}

/// It displays as the last line of the text report.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    judged: usize,
    admitted: usize,
    repairable: usize,
    refused: usize,
    likely_refused: usize,
    not_judged: usize,
    errors: usize,
    warnings: usize,
    accepted: usize,
}

impl Summary {
    pub fn of(objects: &[Judged<'_>]) -> Self {
        let mut summary = Self::default();
        for object in objects {
            *match Standing::of(object) {
                Standing::Refused => &mut summary.refused,
                Standing::Repairable => &mut summary.repairable,
                Standing::LikelyRefused => &mut summary.likely_refused,
                Standing::NotJudged => &mut summary.not_judged,
                Standing::Admitted => &mut summary.admitted,
            } += 1;
            for report in &object.reports {
                let count = report.findings.len() + report.unlisted;
                match Severity::of(report) {
                    Severity::Error => summary.errors += count,
                    Severity::Warning => summary.warnings += count,
                    Severity::Note => {}
                }
            }
            summary.accepted += object.accepted.len();
        }
        Self { judged: objects.len() - summary.not_judged, ..summary }
    }
}

impl Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { admitted, repairable, refused, .. } = self;
        write!(
            f,
            "{} judged: {admitted} admitted, {repairable} repairable, {refused} refused",
            counted(self.judged, "object")
        )?;
        if self.likely_refused > 0 {
            write!(f, ", {} likely refused", self.likely_refused)?;
        }
        write!(f, "; {}, {}", counted(self.errors, "error"), counted(self.warnings, "warning"))?;
        if self.accepted > 0 {
            write!(f, ", {} accepted", self.accepted)?;
        }
        if self.not_judged > 0 {
            write!(f, "; {} not judged", self.not_judged)?;
        }
        Ok(())
    }
}

/// The number with its noun, in the singular or the plural.
pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
