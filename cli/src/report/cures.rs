//! The notes and the ways out that close a section of the text report.

use clusterfit_policy::decision::Remedy;
use clusterfit_policy::message;

use super::causes::{Member, Section, distinct, grouped};
use super::diagnostic::Severity;
use super::summary::counted;

const SHOWN_HEADLINES: usize = 3;
const SHOWN_NOTES: usize = 6;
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
    let groups = grouped(section.members.iter().map(|member| (ending(member), *member)));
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

/// Each note once, the commonest first. One that does not hold for all the objects names its own.
pub(super) fn notes(section: &Section<'_>) -> Vec<String> {
    let all = section.members.iter().flat_map(|member| member.report.notes.iter().map(|note| (note, *member)));
    let mut groups = grouped(all);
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
    if groups.len() > notes.len() {
        notes.push(format!("--format json has {} on single objects", counted(groups.len() - notes.len(), "more note")));
    }
    notes
}

/// The best first. Values cure a chart best, and any other advice on rendered files only says where the cures apply.
pub(super) fn help(section: &Section<'_>) -> Vec<String> {
    let advice = |has_key: bool| {
        let traces = section.members.iter().flat_map(|Member { object, report }| {
            report.findings.iter().filter_map(|finding| object.trace(&finding.path))
        });
        let advice =
            traces.filter(|trace| trace.values_key.is_some() == has_key).filter_map(|trace| trace.advice.as_ref());
        distinct(advice).into_iter().take(SHOWN_NOTES).cloned().collect()
    };
    [advice(true), ways_out(section), advice(false)].concat()
}

fn ways_out(section: &Section<'_>) -> Vec<String> {
    // The wording of the report with the most findings covers the others too.
    let Some(widest) = section.members.iter().max_by_key(|member| member.report.findings.len()) else {
        return Vec::new();
    };
    let way = |(index, remedy): (usize, &Remedy)| {
        let text =
            if remedy.grants().is_empty() { remedy.text().to_owned() } else { with_grants(section, index, remedy) };
        if index == 0 { text } else { format!("or {text}") }
    };
    let mut ways = Vec::from_iter(widest.report.remedies.iter().enumerate().map(way));
    if section.members.iter().any(|member| member.is_repairable() && member.object.traces.is_empty()) {
        ways.insert(0, "`clusterfit fix` repairs this".to_owned());
    }
    ways
}

/// The remedy at this position, with the grants of all the section's reports.
fn with_grants(section: &Section<'_>, index: usize, remedy: &Remedy) -> String {
    let remedies = section.members.iter().filter_map(|member| member.report.remedies.get(index));
    let mut grants = Vec::from_iter(remedies.flat_map(Remedy::grants));
    grants.sort();
    grants.dedup();
    let (text, whole) = (remedy.text(), message::remedy(remedy));
    let is_one_line = !whole.contains('\n');
    let printer =
        if section.severity == Severity::Error { "`clusterfit grant`" } else { "`clusterfit grant --strict`" };
    let is_for_one = grants.len() <= remedy.grants().len();
    if matches!(remedy, Remedy::NewScc(..)) {
        format!("{text}; {printer} prints it and its binding")
    } else if is_for_one
        && (is_one_line || (section.severity == Severity::Error && whole.lines().count() <= SHOWN_MANIFEST_LINES))
    {
        whole
    } else if is_one_line {
        let commands: String = grants.iter().take(SHOWN_COMMANDS).map(|grant| format!("\n{grant}")).collect();
        match grants.len().saturating_sub(SHOWN_COMMANDS) {
            0 => format!("{text}:{commands}"),
            more => format!("{text}:{commands}\nand likewise for {}", counted(more, "more service account")),
        }
    } else if text.contains("grant") {
        text.to_owned()
    } else if matches!(remedy, Remedy::ChangeAndGrant(..)) {
        format!("{text}; after that change, {printer} prints what to apply")
    } else {
        format!("{text}; {printer} prints what to apply")
    }
}
