//! Turns reports into a rejection message or into warnings, within Kubernetes' limits.

use crate::decision::{Outcome, Remedy, Report};
use crate::text::clip;

const LISTED_FINDINGS: usize = 30;
const MESSAGE_BYTES: usize = 8192;
/// The API server cuts each warning to this length once they total more than [`ALL_WARNINGS_BYTES`].
const WARNING_BYTES: usize = 256;
const ALL_WARNINGS_BYTES: usize = 4096;
const WARNED_FINDINGS: usize = 8;
/// Room kept for the line that says that something was left out.
const OMISSION_BYTES: usize = 64;

/// A remedy in full, with its command or its YAML.
pub fn remedy(remedy: &Remedy) -> String {
    let text = remedy.text();
    match remedy.grants() {
        [] => text.to_owned(),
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

fn paragraph(report: &Report) -> Vec<String> {
    let mut lines = vec![format!("{}:", report.headline)];
    lines.extend(findings(report, LISTED_FINDINGS, MESSAGE_BYTES / 2).iter().map(|line| format!("  {line}")));
    lines.extend(report.notes.iter().cloned());
    let mut remedies = report.remedies.iter().peekable();
    let mut lead = if report.remedies.len() == 1 { "To fix it," } else { "Either" };
    while let Some(next) = remedies.next() {
        let comma = if remedies.peek().is_some() && next.grants().is_empty() { "," } else { "" };
        lines.push(format!("{lead} {}{comma}", remedy(next)));
        lead = "or";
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
    lines.extend(report.notes.iter().cloned());
    let mut lead = if matches!(report.outcome, Outcome::Repaired(_)) { "Instead," } else { "To fix it," };
    for remedy in &report.remedies {
        let text = remedy.text();
        if remedy.grants().is_empty() {
            lines.push(format!("{lead} {text}"));
        }
        for grant in remedy.grants() {
            let (line, alone) = (format!("{lead} {text}: {grant}"), grant.to_string());
            if line.len() <= WARNING_BYTES {
                lines.push(line);
            } else if alone.len() <= WARNING_BYTES || grant.command().is_none() {
                lines.extend([format!("{lead} {text}:"), alone]);
            } else {
                lines.push(format!("{lead} {text}; `clusterfit grant` prints the binding"));
            }
        }
        lead = "Or";
    }
    lines.iter().map(|line| clip(line, WARNING_BYTES)).collect()
}
