//! The report for people: the source line, the cause, the cure, and a count.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use clap::builder::styling::AnsiColor;
use clusterfit_policy::decision::Report;
use clusterfit_policy::message;
use clusterfit_policy::text::Shown;

use super::{Diagnostic, Severity};
use crate::judged::{Judged, Verdict};

/// A longer line, such as a whole file of minified JSON, is named but not shown.
const LINE_BYTES: usize = 200;
const SHOWN_FINDINGS: usize = 20;

pub(super) fn render(objects: &[Judged<'_>]) -> String {
    let mut out = String::new();
    for object in objects {
        if let (Verdict::Admitted, Some(choice)) = (object.verdict, &object.choice) {
            let (style, manifest) = (AnsiColor::Green.on_default().bold(), object.manifest);
            let (what, file, line) = (manifest.identity.describe(), &manifest.source().name, manifest.line());
            out += &format!(
                "{style}admitted{style:#}: {what} ({file}:{line}) under {}\n  {}\n\n",
                Shown(&choice.profile),
                choice.reason
            );
        }
        for report in &object.reports {
            out += &Renderer::styled().render(&groups(object, report));
            out += "\n\n";
        }
    }
    out + &summary(objects)
}

/// One group for each finding; the last carries the notes and the ways out.
fn groups<'r>(object: &'r Judged<'r>, report: &'r Report) -> Vec<Group<'r>> {
    let mut groups: Vec<Group<'r>> =
        Diagnostic::of_report(object, report).take(SHOWN_FINDINGS).map(|found| group(&found)).collect();
    let more = report.findings.len() - groups.len() + report.unlisted;
    let mut notes = vec![report.headline.clone()];
    notes.extend((more > 0).then(|| format!("{more} more findings like these are not shown")));
    notes.extend(report.notes.iter().cloned());
    let remedies = report.remedies.iter().map(message::remedy).enumerate();
    let mut help: Vec<String> =
        remedies.map(|(index, text)| if index == 0 { text } else { format!("or {text}") }).collect();
    if object.verdict == Verdict::Repairable && Severity::of(report) == Severity::Error {
        help.push("`clusterfit fix` repairs this".to_owned());
    }
    let footer = notes
        .into_iter()
        .map(|note| Level::NOTE.message(note))
        .chain(help.into_iter().map(|help| Level::HELP.message(help)));
    let last = groups.pop().map(|last| last.elements(footer));
    groups.extend(last);
    groups
}

fn group<'r>(found: &Diagnostic<'r>) -> Group<'r> {
    let level = match found.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let title = level.primary_title(found.finding.message()).id(found.finding.rule.id());
    let source = found.object.manifest.source();
    let line = source.whole_line(found.span.start);
    if line.len() > LINE_BYTES {
        return title.element(Origin::path(found.file()).line(found.line));
    }
    let text = source.text[line.clone()].trim_end();
    let marked = (found.span.start - line.start).min(text.len())..(found.span.end - line.start).min(text.len());
    title.element(
        Snippet::source(text)
            .path(found.file())
            .line_start(found.line)
            .annotation(AnnotationKind::Primary.span(marked)),
    )
}

fn summary(objects: &[Judged<'_>]) -> String {
    let counted = |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    let verdicts = |verdict| objects.iter().filter(|object| object.verdict == verdict).count();
    let findings = |severity| -> usize {
        let reports =
            objects.iter().flat_map(|object| &object.reports).filter(|report| Severity::of(report) == severity);
        reports.map(|report| report.findings.len() + report.unlisted).sum()
    };
    format!(
        "{} judged: {} admitted, {} repairable, {} refused; {}, {}\n",
        counted(objects.len(), "object"),
        verdicts(Verdict::Admitted),
        verdicts(Verdict::Repairable),
        verdicts(Verdict::Refused),
        counted(findings(Severity::Error), "error"),
        counted(findings(Severity::Warning), "warning"),
    )
}
