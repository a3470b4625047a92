//! How much a finding weighs.

use std::fmt::{self, Display};

use clusterfit_policy::Outcome;
use serde::Serialize;

use super::cure::Report;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Note,
    Warning,
    Error,
}

impl Severity {
    pub fn of(report: &Report) -> Self {
        match report.outcome {
            Outcome::Refused | Outcome::Unanswered => Self::Error,
            Outcome::Warned | Outcome::Repaired(_) => Self::Warning,
            Outcome::Noted => Self::Note,
        }
    }
}

impl Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}
