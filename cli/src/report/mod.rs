//! The output formats of `check`.

mod github;
mod json;
mod junit;
mod sarif;
mod text;

use std::ops::Range;

use anyhow::Result;
use clap::ValueEnum;
use clusterfit_policy::decision::{Finding, Outcome, Report};
use clusterfit_policy::message;
use clusterfit_policy::rule::Rule;
use serde::Serialize;

use crate::judged::Judged;

#[derive(Clone, Copy, Debug, Default, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Sarif,
    Junit,
    Github,
}

/// Text comes with colour codes, for the output stream to keep or strip.
pub fn render(format: Format, objects: &[Judged<'_>], failing: Severity) -> Result<String> {
    Ok(match format {
        Format::Text => text::render(objects),
        Format::Json => serde_json::to_string_pretty(&json::report(objects))? + "\n",
        Format::Sarif => serde_json::to_string_pretty(&sarif::log(objects))? + "\n",
        Format::Junit => junit::report(objects, failing).to_string()?,
        Format::Github => github::render(objects),
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Note,
    Warning,
    Error,
}

impl Severity {
    pub fn of(report: &Report) -> Self {
        match report.outcome {
            Outcome::Refused => Self::Error,
            _ if report.findings.iter().all(|finding| finding.rule == Rule::SccSkipped) => Self::Note,
            _ => Self::Warning,
        }
    }
}

/// A finding with its place in a file.
pub struct Diagnostic<'d> {
    pub object: &'d Judged<'d>,
    pub report: &'d Report,
    pub finding: &'d Finding,
    pub severity: Severity,
    pub span: Range<usize>,
    pub line: usize,
}

impl<'d> Diagnostic<'d> {
    pub fn all(objects: &'d [Judged<'d>]) -> impl Iterator<Item = Self> {
        objects.iter().flat_map(Self::of_object)
    }

    fn of_object(object: &'d Judged<'d>) -> impl Iterator<Item = Self> {
        object.reports.iter().flat_map(move |report| Self::of_report(object, report))
    }

    fn of_report(object: &'d Judged<'d>, report: &'d Report) -> impl Iterator<Item = Self> {
        report.findings.iter().map(move |finding| {
            let span = object.manifest.locate(&finding.path);
            Self {
                object,
                report,
                finding,
                severity: Severity::of(report),
                line: object.manifest.source().line(span.start),
                span,
            }
        })
    }

    pub fn file(&self) -> &'d str {
        &self.object.manifest.source().name
    }

    fn help(&self) -> Vec<String> {
        self.report.notes.iter().cloned().chain(self.report.remedies.iter().map(message::remedy)).collect()
    }

    /// The cause and the cure, for formats that have one place for text.
    fn full_text(&self) -> String {
        let cause = format!("{}: {}", self.report.headline, self.finding.message());
        Vec::from_iter([cause].into_iter().chain(self.help())).join("\n")
    }

    /// The finding in one line, as a compiler prints it.
    pub fn brief(&self) -> String {
        format!("{}:{}: {}: {}", self.file(), self.line, self.object.manifest.identity.describe(), self.finding)
    }
}
