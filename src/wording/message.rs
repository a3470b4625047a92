//! Turns reports into a rejection message or into warnings, within Kubernetes' limits.

pub use super::cures::{DATA_LOSS, DEFAULT_ACCOUNT_NOTE, as_admin, clause, data_at_stake, loss};
use crate::cure::{Cure, Loss};
use crate::decision::{Outcome, Report};
use crate::model::grant::Grant;
use crate::text::clip;

const LISTED_FINDINGS: usize = 30;
const MESSAGE_BYTES: usize = 8192;
/// The API server cuts each warning to this length once they total more than [`ALL_WARNINGS_BYTES`].
const WARNING_BYTES: usize = 256;
const ALL_WARNINGS_BYTES: usize = 4096;
const WARNED_FINDINGS: usize = 8;
/// Room kept for the line that says that something was left out.
const OMISSION_BYTES: usize = 64;

/// A cure in full, with its command or its YAML.
pub fn cure(cure: &Cure) -> String {
    let text = clause(cure);
    match cure.grants() {
        _ if matches!(cure, Cure::NewScc(..)) => format!("{text}; `clusterfit grant` prints it and its binding"),
        [] => text,
        [grant] if grant.command().is_some() => format!("{text}: {grant}"),
        grants => {
            let manifests: String = grants.iter().map(|grant| grant.manifests(&[])).collect();
            format!("{text}, by applying:\n{}", manifests.trim_end())
        }
    }
}

/// The findings that fit, and a line that counts the rest.
fn findings(report: &Report, most: usize, mut bytes_left: usize) -> Vec<String> {
    let mut lines = Vec::new();
    for line in report.findings.iter().take(most).map(ToString::to_string) {
        bytes_left = bytes_left.saturating_sub(line.len());
        if bytes_left == 0 && !lines.is_empty() {
            break;
        }
        lines.push(line);
    }
    let more = report.findings.len().saturating_sub(lines.len()).saturating_add(report.unlisted);
    if more > 0 {
        lines.push(format!("and {more} more"));
    }
    lines
}

/// With what to know before taking one of its cures.
fn notes(report: &Report) -> impl Iterator<Item = String> {
    let is_shared = report.cures.iter().flat_map(Cure::losses).any(|lost| lost == Loss::SharedAccount);
    report.notes.iter().cloned().chain(is_shared.then(|| DEFAULT_ACCOUNT_NOTE.to_owned()))
}

fn lead(report: &Report) -> &'static str {
    if matches!(report.outcome, Outcome::Repaired(_)) { "To avoid this repair," } else { "To fix it," }
}

fn paragraph(report: &Report) -> Vec<String> {
    let mut lines = vec![[&report.headline, ":"].concat()];
    lines.extend(findings(report, LISTED_FINDINGS, MESSAGE_BYTES / 2).iter().map(|line| ["  ", line].concat()));
    lines.extend(notes(report));
    match report.cures.as_slice() {
        [] => {}
        [only] => lines.push([lead(report), " ", &cure(only)].concat()),
        several => {
            lines.push("Any one of these fixes it, and the first is the best:".to_owned());
            lines.extend(several.iter().map(|way| ["  - ", &cure(way)].concat()));
        }
    }
    lines
}

/// Keeps the parts that fit. A part is never cut: half a command or manifest could grant too much.
fn within(parts: impl Iterator<Item = String>, bytes: usize) -> Vec<String> {
    let mut bytes_left = bytes.saturating_sub(OMISSION_BYTES);
    let mut kept = Vec::new();
    for part in parts {
        let Some(left) = bytes_left.checked_sub(part.len().saturating_add(1)) else {
            kept.push("The rest is left out; `clusterfit check` prints all of it.".to_owned());
            break;
        };
        bytes_left = left;
        kept.push(part);
    }
    kept
}

pub fn full<'r>(reports: impl Iterator<Item = &'r Report>) -> String {
    within(reports.flat_map(paragraph), MESSAGE_BYTES).join("\n")
}

/// Warnings are single lines: the API server drops one that holds a control character.
pub fn warnings<'r>(reports: impl Iterator<Item = &'r Report>) -> Vec<String> {
    within(reports.flat_map(warning_lines), ALL_WARNINGS_BYTES)
}

fn warning_lines(report: &Report) -> Vec<String> {
    let mut lines = vec![report.headline.clone()];
    lines.extend(findings(report, WARNED_FINDINGS, ALL_WARNINGS_BYTES / 2));
    lines.extend(notes(report));
    for (position, way) in report.cures.iter().enumerate() {
        let lead = if position == 0 { lead(report) } else { "Or" };
        if way.grants().is_empty() || matches!(way, Cure::NewScc(..)) {
            lines.push(format!("{lead} {}", cure(way)));
        } else {
            lines.extend(way.grants().iter().flat_map(|grant| grant_lines(&format!("{lead} {}", clause(way)), grant)));
        }
    }
    lines.iter_mut().filter(|line| line.len() > WARNING_BYTES).for_each(|line| *line = clip(line, WARNING_BYTES));
    lines
}

/// A command is never cut, so one that is too long for a warning is left to `clusterfit grant`.
fn grant_lines(advice: &str, grant: &Grant) -> Vec<String> {
    let alone = grant.to_string();
    let line = [advice, ": ", &alone].concat();
    if line.len() <= WARNING_BYTES {
        vec![line]
    } else if alone.len() <= WARNING_BYTES || grant.command().is_none() {
        vec![format!("{advice}:"), alone]
    } else {
        vec![format!("{advice}:"), "`clusterfit grant` prints the binding".to_owned()]
    }
}
