//! The exit codes.

use clusterfit_policy::Outcome;

use crate::model::{Report, Severity};

/// Of two, the greater one counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Passed = 0,
    Failed = 1,
    CouldNotRun = 2,
}

impl Exit {
    pub fn failed_if(has_failed: bool) -> Self {
        if has_failed { Self::Failed } else { Self::Passed }
    }

    /// `failing` is the least severity that fails the command.
    pub fn after<'r>(reports: impl Iterator<Item = &'r Report>, failing: Severity) -> Self {
        let of = |report: &Report| match report.outcome {
            Outcome::Unanswered => Self::CouldNotRun,
            _ => Self::failed_if(Severity::of(report) >= failing),
        };
        reports.map(of).max().unwrap_or(Self::Passed)
    }
}
