//! The report for people: each cause once with the workloads that it hits, the cures, a table and a count.

use std::collections::HashSet;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use clusterfit_policy::text::list;
use clusterfit_policy::{Allowed, Rule};

use super::causes::{Cause, Section, number_in};
use super::context::{Context, Detail};
use super::cures::Line;
use super::diagnostic::Diagnostic;
use super::excerpt::Excerpt;
use super::summary::{Summary, counted};
use super::{cures, defaults, table};
use crate::model::{Judged, Severity, Verdict};
use crate::read::PassedOver;
use crate::text::grouping::{distinct, grouped};

const LIST_WIDTH: usize = 110;
const SHOWN_SECTIONS: usize = 100;

const RANGE_NOTE: &str = "OpenShift gives each namespace its own range of IDs and its own SELinux level. This namespace's \
                          are not in the input, so any fixed value counts as outside them; --live or --cluster supplies them.";

pub(super) fn render(objects: &[Judged<'_>], context: &Context) -> String {
    let sections = Section::all(objects);
    let (shown, hidden) = sections.split_at(sections.len().min(SHOWN_SECTIONS));
    let mut said = HashSet::new();
    let mut out: String = shown
        .iter()
        .map(|section| Renderer::styled().render(&groups(section, context.detail, &mut said)) + "\n\n")
        .collect();
    if !hidden.is_empty() {
        out += &format!("{}\n\n", not_shown(hidden.iter().map(Section::finding_count).sum()));
    }
    if context.shows_defaults {
        out += &defaults::render(objects);
    }
    out += &table::render(objects);
    for note in closing_notes(objects, context) {
        out += &format!("note: {note}\n");
    }
    format!("{out}{}\n", Summary::of(objects))
}

fn not_shown(count: usize) -> String {
    format!("not shown: {}; --format short prints a line for each", counted(count, "more finding"))
}

/// What holds for the whole run.
fn closing_notes(objects: &[Judged<'_>], context: &Context) -> Vec<String> {
    let mut findings = objects.iter().flat_map(|object| &object.reports).flat_map(|report| &report.findings);
    let needs_range =
        findings.any(|finding| matches!(finding.allowed, Some(Allowed::NamespaceIds | Allowed::NamespaceLevel)));
    let range = (needs_range && context.detail == Detail::Verbose).then(|| RANGE_NOTE.to_owned());
    let config = context.config.iter().map(|name| format!("The flags and exceptions in {name} were used."));
    let is_refused = objects.iter().any(|object| object.verdict != Verdict::Admitted);
    let apart = (is_refused && !context.rivals.is_empty()).then(|| {
        format!(
            "These define the same objects, so a grant beside one admits nothing in another: {}.",
            list(&context.rivals)
        )
    });
    let passed_over = PassedOver::by_choice(&context.passed_over);
    range.into_iter().chain(apart).chain(context.assumptions.iter().cloned()).chain(passed_over).chain(config).collect()
}

/// One group for each cause; the last carries the notes and the cures.
fn groups<'r>(section: &Section<'r>, detail: Detail, said: &mut HashSet<String>) -> Vec<Group<'r>> {
    let causes = section.causes();
    let shown = &causes[..causes.len().min(detail.pick(6, 20))];
    // The later causes of a section name their line and do not quote it.
    let of_cause = |(position, cause)| group(section, cause, detail, position < detail.pick(1, 3));
    let mut groups = Vec::from_iter(shown.iter().enumerate().map(of_cause));
    let more = section.finding_count() - shown.iter().map(|cause| cause.hits.len()).sum::<usize>();
    let lines = (more > 0).then(|| Line::Note(not_shown(more))).into_iter().chain(cures::footer(section, detail, said));
    let footer = lines.map(|line| match line {
        Line::Note(text) => Level::NOTE.message(text),
        Line::Help(text) => Level::HELP.message(text),
        Line::Cost(text) => Level::NOTE.with_name("cost").message(text),
    });
    let last = groups.pop().map(|last| last.elements(footer));
    groups.extend(last);
    groups
}

fn group<'r>(section: &Section<'r>, cause: &Cause<'r>, detail: Detail, is_quoted: bool) -> Group<'r> {
    let hits = cause.hits.iter().take(detail.pick(6, 24));
    let hits = Vec::from_iter(hits.map(|(member, finding)| Diagnostic::new(member.object, member.report, finding)));
    let first = &hits[0];
    let level = match section.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let title = level.primary_title(cause.title()).id(first.finding.rule.id());
    let is_guess = matches!(first.finding.rule, Rule::RbacFinalizers | Rule::RbacSubresource)
        && section.severity == Severity::Warning;
    let excerpt = Excerpt::of(first).filter(|_| is_quoted && !is_guess);
    let mut group = if let Some(Excerpt { text, marked }) = excerpt {
        let snippet = Snippet::source(text).path(first.file()).line_start(first.line);
        title.element(snippet.annotation(AnnotationKind::Primary.span(marked)))
    } else {
        title.element(Origin::path(first.file()).line(first.line))
    };
    if let Some(key) = first.shown_key() {
        group = group.element(Level::NOTE.with_name("values key").message(key));
    }
    if first.finding.exhibit.is_some() {
        // They are all about one operator.
        let others = distinct(hits.iter().map(|hit| format!("{}:{}", hit.file(), hit.line))).into_iter().skip(1);
        let others = Some(wrapped(others)).filter(|others| !others.is_empty());
        group = group.elements(others.map(|others| Level::NOTE.with_name("also at").message(others)));
    } else if section.members.len() > 1 || hits.iter().any(|hit| hit.line != first.line) || cause.has_many_numbers() {
        group = group.element(Level::NOTE.with_name("in").message(hit_list(cause, &hits)));
    }
    group
}

/// The objects that a cause hits, each with its places unless the only one is that shown above.
fn hit_list(cause: &Cause<'_>, hits: &[Diagnostic<'_>]) -> String {
    let (more, has_many_numbers) = (cause.hits.len() - hits.len(), cause.has_many_numbers());
    let location = |hit: &Diagnostic<'_>| match hit.shown_key() {
        Some(key) => key,
        None if hit.file() == hits[0].file() => format!("line {}", hit.line),
        None => format!("{}:{}", hit.file(), hit.line),
    };
    let detail = |hit: &Diagnostic<'_>| match number_in(hit.finding).filter(|_| has_many_numbers) {
        Some(number) => format!("{number} at {}", location(hit)),
        None => location(hit),
    };
    let entry = |((_, name), details): ((_, String), Vec<String>)| match &distinct(details)[..] {
        [only] if *only == location(&hits[0]) => name,
        details => format!("{name} ({})", details.join(", ")),
    };
    // Two objects may have one name.
    let object = |hit: &Diagnostic<'_>| (hit.object.manifest.id, hit.object.manifest.identity.describe());
    let objects = grouped(hits.iter().map(|hit| (object(hit), detail(hit))));
    wrapped(objects.into_iter().map(entry).chain((more > 0).then(|| format!("and {more} more"))))
}

/// The entries with commas between them, on as few lines as fit.
fn wrapped(entries: impl Iterator<Item = String>) -> String {
    let mut lines: Vec<String> = Vec::new();
    for entry in entries {
        match lines.last_mut() {
            Some(line) if line.len() + entry.len() < LIST_WIDTH => *line += &format!(", {entry}"),
            _ => lines.push(entry),
        }
    }
    lines.join(",\n")
}
