//! The notes and the ways out that close a section of the text report.

use std::collections::HashSet;

use clusterfit_policy::{Remedy, message};

use super::causes::{CureKey, Member, Section, distinct, grouped};
use super::summary::counted;
use crate::model::Severity;

const SHOWN_HEADLINES: usize = 3;
const SHOWN_NOTES: usize = 6;
const SHOWN_WAYS: usize = 10;
const SHOWN_COMMANDS: usize = 3;
/// A longer manifest is left to `clusterfit grant`.
const SHOWN_MANIFEST_LINES: usize = 20;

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

/// What becomes of the objects. Headlines that differ only in the object's name are said once.
pub(super) fn consequences(section: &Section<'_>) -> Vec<String> {
    let ending = |member: &Member<'_>| {
        let headline = &member.report.headline;
        headline.strip_prefix(&member.object.manifest.identity.describe()).map(str::to_owned).ok_or(headline.clone())
    };
    let mut groups = grouped(section.members.iter().map(|member| (ending(member), *member)));
    if groups.len() > SHOWN_HEADLINES {
        // The table has the namespaces.
        let anywhere = |ending: String| ending.split(" in namespace ").next().unwrap_or_default().to_owned();
        groups = grouped(section.members.iter().map(|member| (ending(member).map(anywhere), *member)));
    }
    let sentence = |(ending, members): &(Result<String, String>, Vec<Member<'_>>)| match (ending, &names(members)[..]) {
        (Err(whole), _) => whole.clone(),
        (Ok(ending), [only]) => format!("{only}{ending}"),
        (Ok(ending), _) if groups.len() == 1 => format!("Each of them{ending}"),
        (Ok(ending), names) => format!("Each of {}{ending}", few(names)),
    };
    let mut sentences = Vec::from_iter(groups.iter().take(SHOWN_HEADLINES).map(sentence));
    if groups.len() > SHOWN_HEADLINES {
        sentences.truncate(1);
        sentences[0] += ", and likewise the others";
    }
    sentences
}

/// Each note that no earlier section has `said`, the commonest first. One that holds for only some objects names them.
pub(super) fn notes<'r>(section: &Section<'r>, said: &mut HashSet<&'r String>) -> Vec<String> {
    let all = section.members.iter().flat_map(|member| member.report.notes.iter().map(|note| (note, *member)));
    let mut groups = grouped(all.filter(|(note, _)| !said.contains(note)));
    groups.sort_by_key(|(_, members)| std::cmp::Reverse(members.len()));
    let sentence = |(note, members): &(&String, Vec<Member<'_>>)| {
        if members.len() >= section.members.len() {
            (*note).clone()
        } else {
            format!("{}: {note}", few(&names(members)))
        }
    };
    let shared = groups.iter().filter(|(_, members)| members.len() >= section.members.len()).count();
    let mut notes = Vec::from_iter(groups.iter().take(SHOWN_NOTES.max(shared)).map(sentence));
    said.extend(groups.iter().take(notes.len()).map(|(note, _)| note));
    if groups.len() > notes.len() {
        notes.push(format!("--format json has {} on single objects", counted(groups.len() - notes.len(), "more note")));
    }
    // Advice with no values key only says where in the user's files the cures apply.
    notes.extend(advice_on_files(section, false));
    notes
}

fn advice_on_files(section: &Section<'_>, has_values_key: bool) -> Vec<String> {
    let traces = section
        .members
        .iter()
        .flat_map(|Member { object, report }| report.findings.iter().filter_map(|finding| object.trace(&finding.path)));
    let traces = traces.filter(|trace| trace.values_key.is_some() == has_values_key);
    distinct(traces.filter_map(|trace| trace.advice.as_ref())).into_iter().take(SHOWN_NOTES).cloned().collect()
}

/// The best first. For a chart, that is a change of its values.
pub(super) fn help(section: &Section<'_>) -> Vec<String> {
    let as_clause = |sentence: String| {
        let mut letters = sentence.trim_end_matches('.').chars();
        letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect()
    };
    advice_on_files(section, true).into_iter().map(as_clause).chain(ways_out(section)).collect()
}

/// One report's way out.
#[derive(Clone, Copy)]
struct Offer<'r> {
    member: Member<'r>,
    remedy: &'r Remedy,
    /// Its position among that report's remedies.
    rank: usize,
}

/// Each way once. One that is open to only some of the objects names them.
fn ways_out<'r>(section: &Section<'r>) -> Vec<String> {
    let offers_of = |&member: &Member<'r>| {
        let offer = move |(rank, remedy)| (CureKey::of(member, remedy), Offer { member, remedy, rank });
        member.report.remedies.iter().enumerate().map(offer)
    };
    let mut ways = Vec::from_iter(grouped(section.members.iter().flat_map(offers_of)).into_iter().map(|(_, way)| way));
    ways.sort_by_key(|offers| offers.iter().map(|offer| offer.rank).max());
    let is_for_fix = section.members.iter().any(|member| member.is_repairable() && member.object.traces.is_empty());
    let everyone = names(&section.members).len();
    let sentence = |(position, offers): (usize, &Vec<Offer<'_>>)| {
        // The wording of the report with the most findings covers the others too.
        let remedy = offers.iter().max_by_key(|offer| offer.member.report.findings.len())?.remedy;
        let text =
            if remedy.grants().is_empty() { remedy.text().to_owned() } else { with_grants(section, offers, remedy) };
        let names = names(&Vec::from_iter(offers.iter().map(|offer| offer.member)));
        Some(match position {
            0 if is_for_fix => format!("`clusterfit fix` repairs this. To do it by hand, {text}"),
            0 => text,
            _ if names.len() == everyone => format!("or {text}"),
            _ => format!("or, for {}, {text}", few(&names)),
        })
    };
    let mut sentences = Vec::from_iter(ways.iter().take(SHOWN_WAYS).enumerate().filter_map(sentence));
    if ways.len() > SHOWN_WAYS {
        sentences
            .push(format!("--format json has {} for single objects", counted(ways.len() - SHOWN_WAYS, "more cure")));
    }
    sentences
}

/// The remedy, with the grants of all the reports that offer it.
fn with_grants(section: &Section<'_>, offers: &[Offer<'_>], remedy: &Remedy) -> String {
    let mut grants = Vec::from_iter(offers.iter().flat_map(|offer| offer.remedy.grants()));
    grants.sort();
    grants.dedup();
    let (text, whole) = (remedy.text(), message::remedy(remedy));
    let is_one_line = !whole.contains('\n');
    let printer =
        if section.severity == Severity::Error { "`clusterfit grant`" } else { "`clusterfit grant --strict`" };
    let is_for_one = grants.len() <= remedy.grants().len();
    if matches!(remedy, Remedy::NewScc(..)) {
        format!("{text}; {printer} prints it and its binding")
    } else if is_one_line {
        let commands: String = grants.iter().take(SHOWN_COMMANDS).map(|grant| format!("\n{grant}")).collect();
        match grants.len().saturating_sub(SHOWN_COMMANDS) {
            0 => format!("{text}:{commands}"),
            more => format!("{text}:{commands}\nand likewise for {}", counted(more, "more service account")),
        }
    } else if is_for_one && section.severity == Severity::Error && whole.lines().count() <= SHOWN_MANIFEST_LINES {
        whole
    } else if matches!(remedy, Remedy::ChangeAndGrant(..)) {
        format!("{text}; after that change, {printer} prints what to apply")
    } else {
        format!("{text}; {printer} prints what to apply")
    }
}
