//! Groups the reports that have the same best cure, and within each group the findings that have the same cause.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::hash::Hash;

use clusterfit_policy::Rule;
use clusterfit_policy::json::{Path, Step};
use clusterfit_policy::text::list;
use clusterfit_policy::{Finding, Grant, Outcome, Remedy, Report};
use indexmap::{IndexMap, IndexSet};

use crate::model::{Judged, Severity, Verdict};

/// The values of each key, with the keys in the order of their first appearance.
pub(super) fn grouped<K: Eq + Hash, V>(entries: impl IntoIterator<Item = (K, V)>) -> Vec<(K, Vec<V>)> {
    let mut groups = IndexMap::<K, Vec<V>>::new();
    for (key, value) in entries {
        groups.entry(key).or_insert_with(|| Vec::with_capacity(1)).push(value);
    }
    groups.into_iter().collect()
}

/// Each item once, in the order of its first appearance.
pub(super) fn distinct<T: Eq + Hash>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    IndexSet::<T>::from_iter(items).into_iter().collect()
}

#[derive(Clone, Copy)]
pub(super) struct Member<'r> {
    pub object: &'r Judged<'r>,
    pub report: &'r Report,
}

impl Member<'_> {
    pub fn is_repairable(self) -> bool {
        self.object.verdict == Verdict::Repairable && self.report.outcome == Outcome::Refused
    }
}

/// Reports whose best cure is the same. Their other cures may differ.
pub(super) struct Section<'r> {
    pub severity: Severity,
    pub members: Vec<Member<'r>>,
}

/// Findings that say the same about a field of the same name, but perhaps of different numbers.
pub(super) struct Cause<'r> {
    pub hits: Vec<(Member<'r>, &'r Finding)>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum CauseKey<'r> {
    /// The name of the field, and what is said of it apart from its number.
    Field(Rule, Option<&'r Step>, &'r str),
    /// The permissions that one report misses at one rule of a role.
    AtOneRule(*const Report, &'r Path),
}

/// What makes two ways out the same, whoever they are for.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum CureKey<'r> {
    /// The removal that `fix` makes, whose wording depends on the number of fields.
    Removal,
    Other {
        text: &'r str,
        sccs: Vec<&'r str>,
    },
}

impl<'r> CureKey<'r> {
    pub fn of(member: Member<'r>, remedy: &'r Remedy) -> Self {
        match remedy {
            Remedy::Change(text) if member.is_repairable() && text.starts_with("remove ") => Self::Removal,
            // Each account gets an SCC with a name of its own.
            Remedy::NewScc(text, _) => Self::Other { text, sccs: Vec::new() },
            _ => Self::Other { text: remedy.text(), sccs: distinct(remedy.grants().iter().filter_map(Grant::scc)) },
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct SectionKey<'r> {
    severity: Severity,
    is_repairable: bool,
    best_cure: Option<CureKey<'r>>,
    /// Without any cure, only the rule shows what belongs together.
    rule: Option<Rule>,
}

impl<'r> SectionKey<'r> {
    fn of(member: Member<'r>) -> Self {
        let Report { findings, remedies, .. } = member.report;
        Self {
            severity: Severity::of(member.report),
            is_repairable: member.is_repairable(),
            best_cure: remedies.first().map(|remedy| CureKey::of(member, remedy)),
            rule: findings.first().filter(|_| remedies.is_empty()).map(|finding| finding.rule),
        }
    }
}

impl<'r> Section<'r> {
    /// The most severe first, and otherwise in the order of the input.
    pub fn all(objects: &'r [Judged<'r>]) -> Vec<Self> {
        let members =
            objects.iter().flat_map(|object| object.reports.iter().map(move |report| Member { object, report }));
        let groups = grouped(members.map(|member| (SectionKey::of(member), member)));
        let mut sections =
            Vec::from_iter(groups.into_iter().map(|(key, members)| Self { severity: key.severity, members }));
        sections.sort_by_key(|section| Reverse(section.severity));
        sections
    }

    pub fn causes(&self) -> Vec<Cause<'r>> {
        let hits =
            self.members.iter().flat_map(|member| member.report.findings.iter().map(|finding| (*member, finding)));
        let key = |member: Member<'r>, finding: &'r Finding| {
            if finding.rule == Rule::RbacFinalizers {
                return CauseKey::AtOneRule(std::ptr::from_ref(member.report), &finding.path);
            }
            let field = finding.path.steps().iter().rfind(|step| matches!(step, Step::Key(_)));
            let problem = bare_problem(finding);
            CauseKey::Field(finding.rule, field, split_at_number(problem).map_or(problem, |(_, rest)| rest))
        };
        grouped(hits.map(|hit| (key(hit.0, hit.1), hit))).into_iter().map(|(_, hits)| Cause { hits }).collect()
    }

    pub fn finding_count(&self) -> usize {
        self.members.iter().map(|member| member.report.findings.len() + member.report.unlisted).sum()
    }
}

/// The problem without the name of the container that the engine has put at its end.
fn bare_problem(finding: &Finding) -> &str {
    let parts = finding.problem.strip_suffix(')').and_then(|text| text.rsplit_once(" (container "));
    parts.map_or(&finding.problem, |(problem, _)| problem)
}

/// The ID or the port that a problem such as `is 1000; allowed: 5000-5999` starts with, and the rest.
fn split_at_number(problem: &str) -> Option<(i64, &str)> {
    let text = problem.strip_prefix("is ")?;
    let (number, rest) = text.split_at(text.find([';', ',', ' '])?);
    Some((number.parse().ok()?, rest))
}

pub(super) fn number_in(finding: &Finding) -> Option<i64> {
    split_at_number(&finding.problem).map(|(number, _)| number)
}

/// Sentences that begin and end alike, as one that lists their middles.
fn merged(sentences: &[&str]) -> String {
    let words = Vec::from_iter(sentences.iter().map(|sentence| Vec::from_iter(sentence.split(' '))));
    let (first, shortest) = (&words[0], words.iter().map(Vec::len).min().unwrap_or_default());
    let head = (0..shortest - 1).take_while(|at| words.iter().all(|own| own[*at] == first[*at])).count();
    let ends_alike = |back: &usize| words.iter().all(|own| own[own.len() - back] == first[first.len() - back]);
    let tail = (1..shortest - head).take_while(ends_alike).count();
    let middles = Vec::from_iter(words.iter().map(|own| own[head..own.len() - tail].join(" ")));
    let stop = if middles[0].ends_with('.') { "." } else { "" };
    let listed = Vec::from_iter(middles.iter().map(|middle| middle.trim_end_matches('.'))).join(", ") + stop;
    [&first[..head], &[listed.as_str()], &first[first.len() - tail..]].concat().join(" ")
}

impl Cause<'_> {
    pub fn numbers(&self) -> BTreeSet<i64> {
        self.hits.iter().filter_map(|(_, finding)| number_in(finding)).collect()
    }

    /// The message, with as much of it as holds for all the findings.
    pub fn title(&self) -> String {
        let first = self.hits[0].1;
        let findings = || self.hits.iter().map(|(_, finding)| *finding);
        let is_same_container = findings().all(|finding| finding.problem == first.problem);
        let mut numbers = self.numbers();
        let problem = match (split_at_number(bare_problem(first)), numbers.pop_last()) {
            _ if is_same_container => first.problem.clone(),
            (Some((_, rest)), Some(last)) if !numbers.is_empty() => format!("is {} or {last}{rest}", list(numbers)),
            _ => merged(&distinct(findings().map(bare_problem))),
        };
        let steps = first.path.steps();
        let shared = |finding: &Finding| {
            finding.path.steps().iter().rev().zip(steps.iter().rev()).take_while(|(own, firsts)| own == firsts).count()
        };
        let ending = &steps[steps.len() - findings().map(shared).min().unwrap_or_default()..];
        let path = Path::from_iter(ending.iter().skip_while(|step| matches!(step, Step::Index(_))).cloned());
        match steps.iter().rfind(|step| matches!(step, Step::Key(_))) {
            // They are different items of one list.
            Some(list) if path.steps().is_empty() => format!("{}[*] {problem}", Path::from_iter([list.clone()])),
            _ => Finding::new(first.rule, path, problem).message(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::merged;

    #[test]
    fn sentences_are_merged_where_they_differ() {
        assert_eq!(merged(&["needs a (x). A guess.", "needs b (x). A guess."]), "needs a, b (x). A guess.");
        assert_eq!(merged(&["needs a (x). A guess.", "needs b (y). A guess."]), "needs a (x), b (y). A guess.");
        assert_eq!(merged(&["is true; allowed: false"]), "is true; allowed: false");
        assert_eq!(merged(&[""]), "");
    }
}
