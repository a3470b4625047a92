//! What the command has found out about one object.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use clusterfit_policy::decision::{Choice, Outcome, Report};
use clusterfit_policy::json::{Edit, Path};
use serde::Serialize;

use crate::input::Manifest;
use crate::pod::Pod;
use crate::source::Source;

/// By their position in the placement.
pub(crate) type JudgedObjects<'m> = BTreeMap<usize, Judged<'m>>;

/// Each report with the position of the object that it is about.
pub(crate) type Reports = Vec<(usize, Report)>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Admitted,
    Repairable,
    Refused,
}

pub struct Judged<'m> {
    pub manifest: &'m Manifest,
    pub namespace: Option<String>,
    pub verdict: Verdict,
    /// The profile that admits the pod, after the repair if it needs one.
    pub choice: Option<Choice>,
    /// What is wrong with the object as it is written.
    pub reports: Vec<Report>,
    pub repairs: Vec<Edit>,
    pub pods: Vec<Pod>,
    /// For an object that a tool has rendered: the place in the user's own files, by the path of a finding.
    /// The empty path stands for the object itself.
    pub traces: BTreeMap<Path, Trace>,
}

/// Where a rendered value comes from.
#[derive(Clone)]
pub struct Trace {
    pub source: Arc<Source>,
    pub span: Range<usize>,
    /// The key in a chart's values that produced it, as `--set` takes it.
    pub values_key: Option<String>,
    /// What to do about it there, as a sentence.
    pub advice: Option<String>,
}

impl<'m> Judged<'m> {
    pub(crate) fn admitted(manifest: &'m Manifest, namespace: Option<String>) -> Self {
        let (reports, repairs, pods, traces) = Default::default();
        Self { manifest, namespace, verdict: Verdict::Admitted, choice: None, reports, repairs, pods, traces }
    }

    /// Adds the report of a later check. No repair cures what that refuses.
    pub fn add(&mut self, report: Report) {
        if report.outcome == Outcome::Refused {
            self.verdict = Verdict::Refused;
        }
        self.reports.push(report);
    }
}
