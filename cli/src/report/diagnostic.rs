//! A finding with its place in the user's files, which is what every format prints.

use std::ops::Range;

use clusterfit_policy::Finding;
use clusterfit_policy::text::is_invisible;

use super::advice::advice;
use super::steps;
use crate::model::{Cure, Judged, Report, Severity, Trace};
use crate::text::Source;
use crate::text::grouping::distinct;

pub struct Diagnostic<'d> {
    pub object: &'d Judged<'d>,
    pub report: &'d Report,
    pub finding: &'d Finding,
    pub severity: Severity,
    /// The file that `span` and `line` are in. For rendered output it is a values file, a template or an overlay.
    pub source: &'d Source,
    pub span: Range<usize>,
    pub line: usize,
    trace: Option<&'d Trace>,
}

impl<'d> Diagnostic<'d> {
    pub fn all(objects: &'d [Judged<'d>]) -> impl Iterator<Item = Self> {
        objects.iter().flat_map(Self::of_object)
    }

    pub(super) fn of_object(object: &'d Judged<'d>) -> impl Iterator<Item = Self> {
        let of_report =
            move |report: &'d Report| report.findings.iter().map(move |finding| Self::new(object, report, finding));
        object.reports.iter().flat_map(of_report)
    }

    pub(super) fn new(object: &'d Judged<'d>, report: &'d Report, finding: &'d Finding) -> Self {
        let trace = object.trace_of(finding);
        let (source, span) = match trace {
            Some(trace) => (&*trace.source, trace.span.clone()),
            None => (object.manifest.source(), object.manifest.locate(&finding.path)),
        };
        let (severity, line) = (Severity::of(report), source.line(span.start));
        Self { object, report, finding, severity, source, span, line, trace }
    }

    pub fn file(&self) -> &'d str {
        &self.source.name
    }

    pub(super) fn values_key(&self) -> Option<&'d str> {
        self.trace?.values_key.as_deref()
    }

    /// The values key as it may be printed within a line.
    pub(super) fn shown_key(&self) -> Option<String> {
        self.values_key().map(|key| key.replace(is_invisible, "?"))
    }

    /// The notes and the ways out, with what to do in the user's own files before the other ways.
    pub(super) fn help(&self) -> Vec<String> {
        let advice = self.trace.and_then(advice);
        let cures = &self.report.cures;
        let costs = distinct(cures.iter().flat_map(|cure| &cure.losses).filter_map(steps::cost));
        let notes = self.report.notes.iter().cloned().chain(cures.iter().filter_map(steps::setback)).chain(costs);
        notes.chain(advice).chain(self.cures().map(steps::in_full)).collect()
    }

    pub(super) fn cures(&self) -> impl Iterator<Item = &'d Cure> {
        self.report.cures.iter().filter(|cure| cure.is_offered())
    }

    /// What follows the message where a chart's value is behind it.
    pub(super) fn key_suffix(&self) -> String {
        self.shown_key().map(|key| format!(" (values key: {key})")).unwrap_or_default()
    }

    /// What becomes of the object, and why.
    pub(super) fn cause(&self) -> String {
        format!("{}: {}{}", self.report.headline, self.finding.message(), self.key_suffix())
    }

    /// The cause and the cure, for formats that have one place for text.
    pub(super) fn full_text(&self) -> String {
        Vec::from_iter([self.cause()].into_iter().chain(self.help())).join("\n")
    }

    /// The finding in one line, as a compiler prints it.
    pub fn brief(&self) -> String {
        let object = self.object.describe();
        format!("{}:{}: {object}: {}{}", self.file(), self.line, self.finding, self.key_suffix())
    }
}
