//! The notes and the cures that close a section of the text report.

use std::cmp::Reverse;
use std::collections::HashSet;

use clusterfit_policy::{self as engine, Rule};

use super::advice::advice;
use super::causes::{CureKey, Member, Section};
use super::context::Detail;
use super::steps;
use super::summary::counted;
use crate::model::{Cure, Proof, Severity};
use crate::text::grouping::{distinct, grouped};

const SHOWN_HEADLINES: usize = 3;
const SHOWN_WAYS: usize = 10;
const SHOWN_COMMANDS: usize = 3;
/// A longer manifest is left to `clusterfit grant`.
const SHOWN_MANIFEST_LINES: usize = 20;

/// One line below a section's causes.
pub(super) enum Line {
    Note(String),
    Help(String),
    Cost(String),
}

/// `said` has the notes and costs of earlier sections, which are not said again.
pub(super) fn footer(section: &Section<'_>, detail: Detail, said: &mut HashSet<String>) -> Vec<Line> {
    let notes = consequences(section, detail).into_iter().chain(notes(section, detail, said));
    let mut lines = Vec::from_iter(notes.chain(advice_on_files(section)).map(Line::Note));

    let ways = ways(section);
    let (shown, rest) = ways.split_at(ways.len().min(detail.pick(essential(&ways), SHOWN_WAYS)));
    for (position, offers) in shown.iter().enumerate() {
        lines.push(Line::Help(way(section, position, offers)));
        let losses = distinct(offers.iter().flat_map(|offer| &offer.cure.losses)).into_iter();
        let costs =
            losses.filter(|loss| detail == Detail::Verbose || !steps::is_standing(loss)).filter_map(steps::cost);
        lines.extend(costs.filter(|cost| said.insert(cost.clone())).map(Line::Cost));
    }
    if !rest.is_empty() {
        let labels = distinct(rest.iter().filter_map(|offers| steps::label(offers[0].cure)));
        let lead = match labels.len() {
            0 => "",
            count if count < rest.len() => ", including: ",
            _ => ": ",
        };
        let (place, others) = (detail.pick("--verbose", "--format json"), counted(rest.len(), "other cure"));
        lines.push(Line::Help(format!("{place} shows {others}{lead}{}", labels.join("; "))));
    }
    lines
}

/// How many cures a brief report shows: the best, and more until each object has one that works as it stands.
fn essential(ways: &[Vec<Offer<'_>>]) -> usize {
    let is_advice = |cure: &Cure| cure.changes().next().is_none() && !cure.needs_admin();
    let mut served = HashSet::new();
    let mut serves_another = |offers: &Vec<Offer<'_>>| {
        let before = served.len();
        served.extend(offers.iter().filter(|it| !is_advice(it.cure)).map(|it| std::ptr::from_ref(it.member.report)));
        served.len() > before
    };
    let needed = ways.iter().enumerate().filter(|(_, offers)| serves_another(offers)).map(|(at, _)| at + 1).max();
    match ways.first().map(|offers| offers[0].cure) {
        // Each has taken a trial, and a note speaks of them all.
        Some(best) if best.proof == Proof::Started => ways.len(),
        // Nobody should hand over the nodes without having read the alternative.
        Some(best) if best.grants().iter().any(|grant| grant.scc() == Some("privileged")) => needed.unwrap_or(0).max(2),
        _ => needed.unwrap_or(1).min(SHOWN_WAYS),
    }
}

fn names(members: &[Member<'_>]) -> Vec<String> {
    distinct(members.iter().map(|member| member.object.manifest.identity.describe()))
}

/// The first two names, and a count of the rest.
fn few(names: &[String]) -> String {
    match names {
        [first, second, _, _, ..] => format!("{first}, {second} and {} more", names.len() - 2),
        _ => names.join(", "),
    }
}

/// What becomes of the objects. The table has each one's verdict.
fn consequences(section: &Section<'_>, detail: Detail) -> Vec<String> {
    let headlines = distinct(section.members.iter().map(|member| &member.report.headline));
    match &headlines[..] {
        [first, ..] if headlines.len() > detail.pick(1, SHOWN_HEADLINES) => {
            vec![format!("{first}, and likewise the {}", if headlines.len() == 2 { "other" } else { "others" })]
        }
        all => all.iter().map(|headline| (*headline).clone()).collect(),
    }
}

/// The commonest first. One that holds for only some objects names them.
fn notes(section: &Section<'_>, detail: Detail, said: &mut HashSet<String>) -> Vec<String> {
    let of_member = |member: &Member<'_>| {
        Vec::from_iter(member.report.notes.iter().cloned().chain(member.report.cures.iter().filter_map(steps::setback)))
    };
    let all = section.members.iter().flat_map(|member| of_member(member).into_iter().map(|note| (note, *member)));
    let mut groups = grouped(all.filter(|(note, _)| !said.contains(note)));
    groups.sort_by_key(|(_, members)| Reverse(members.len()));
    let is_shared = |members: &[Member<'_>]| members.len() >= section.members.len();
    // What a container has logged is the cause.
    let mut findings = section.members.iter().flat_map(|member| &member.report.findings);
    let is_of_trial = findings.any(|finding| matches!(finding.rule, Rule::TrialFailed | Rule::TrialInconclusive));
    let most = match (detail, section.severity) {
        _ if detail == Detail::Verbose || is_of_trial => groups.iter().filter(|(_, it)| is_shared(it)).count().max(8),
        (_, Severity::Error) => 3,
        _ => 1,
    };
    let (shown, rest) = groups.split_at(groups.len().min(most));
    said.extend(shown.iter().map(|(note, _)| note.clone()));
    let sentence = |(note, members): &(String, Vec<Member<'_>>)| {
        if is_shared(members) { note.clone() } else { format!("{}: {note}", few(&names(members))) }
    };
    let more = format!("{} shows {}", detail.pick("--verbose", "--format json"), counted(rest.len(), "more note"));
    shown.iter().map(sentence).chain((!rest.is_empty() && most > 1).then_some(more)).collect()
}

/// It says where in the user's files the cures apply.
fn advice_on_files(section: &Section<'_>) -> Vec<String> {
    let traces = section
        .members
        .iter()
        .flat_map(|Member { object, report }| report.findings.iter().filter_map(|finding| object.trace_of(finding)));
    distinct(traces.filter_map(advice)).into_iter().take(6).collect()
}

/// One report's cure.
#[derive(Clone, Copy)]
struct Offer<'r> {
    member: Member<'r>,
    cure: &'r Cure,
    /// Its position among that report's cures.
    rank: usize,
}

/// Each cure once, with the reports that offer it. The best comes first.
fn ways<'r>(section: &Section<'r>) -> Vec<Vec<Offer<'r>>> {
    let offers_of = |&member: &Member<'r>| {
        let offer = move |(rank, cure)| (CureKey::of(cure), Offer { member, cure, rank });
        member.report.cures.iter().filter(|cure| cure.is_offered()).enumerate().map(offer)
    };
    let mut ways = Vec::from_iter(grouped(section.members.iter().flat_map(offers_of)).into_iter().map(|(_, way)| way));
    ways.sort_by_key(|offers| offers.iter().map(|offer| offer.rank).max());
    ways
}

/// One that is open to only some of the objects names them.
fn way(section: &Section<'_>, position: usize, offers: &[Offer<'_>]) -> String {
    // The wording of the report with the most findings covers the others too.
    let cure = offers.iter().max_by_key(|offer| offer.member.report.findings.len()).unwrap_or(&offers[0]).cure;
    let text = if cure.grants().is_empty() { steps::clause(cure) } else { with_grants(section, offers, cure) };
    let takers = names(&Vec::from_iter(offers.iter().map(|offer| offer.member)));
    let is_for_fix = section
        .members
        .iter()
        .any(|member| (member.is_repairable() || cure.is_repair) && member.object.traces.is_empty());
    match position {
        0 if is_for_fix => format!("`clusterfit fix` repairs this. To do it by hand, {text}"),
        0 => text,
        _ if takers.len() == names(&section.members).len() => format!("or {text}"),
        _ => format!("or, for {}, {text}", few(&takers)),
    }
}

/// The cure, with the grants of all the reports that offer it.
fn with_grants(section: &Section<'_>, offers: &[Offer<'_>], cure: &Cure) -> String {
    let mut grants = Vec::from_iter(offers.iter().flat_map(|offer| offer.cure.grants()));
    grants.sort();
    grants.dedup();
    let (text, whole) = (steps::clause(cure), steps::in_full(cure));
    let printer =
        if section.severity == Severity::Error { "`clusterfit grant`" } else { "`clusterfit grant --strict`" };
    let is_for_one = grants.len() <= cure.grants().len();
    if matches!(cure.of_admission(), Some(engine::Cure::NewScc(_))) {
        format!("{text}; {printer} prints it and its binding")
    } else if matches!(cure.grants(), [only] if only.command().is_some()) {
        let commands: String = grants.iter().take(SHOWN_COMMANDS).map(|grant| format!("\n{grant}")).collect();
        match grants.len().saturating_sub(SHOWN_COMMANDS) {
            0 => format!("{text}:{commands}"),
            more => format!("{text}:{commands}\nand likewise for {}", counted(more, "more service account")),
        }
    } else if is_for_one && section.severity == Severity::Error && whole.lines().count() <= SHOWN_MANIFEST_LINES {
        whole
    } else if cure.needs_no_edit() {
        format!("{text}; {printer} prints what to apply")
    } else {
        format!("{text}; after that change, {printer} prints what to apply")
    }
}
