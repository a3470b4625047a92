//! Groups the reports that have the same best cure, and within each group the findings that have the same cause.

use std::cmp::Reverse;

use clusterfit_policy::json::{Path, Step};
use clusterfit_policy::{self as engine, Finding, Grant, Outcome, Rule, Value};

use super::steps;
use crate::model::{Cure, Judged, Report, Severity, Verdict};
use crate::text::grouping::{distinct, grouped};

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
struct CauseKey<'r> {
    rule: Rule,
    field: Option<&'r Step>,
    /// None for a refused number, which may differ.
    problem: Option<&'r str>,
}

/// What makes two cures the same, whoever they are for.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum CureKey<'r> {
    /// The removal that `fix` makes, whose wording depends on the number of fields.
    Removal,
    Other {
        clause: String,
        sccs: Vec<&'r str>,
    },
}

impl<'r> CureKey<'r> {
    pub fn of(cure: &'r Cure) -> Self {
        let sccs = match cure.of_admission() {
            Some(engine::Cure::Remove { .. }) => return Self::Removal,
            // Each account gets an SCC with a name of its own.
            Some(engine::Cure::NewScc(_)) => Vec::new(),
            _ => distinct(cure.grants().iter().filter_map(Grant::scc)),
        };
        Self::Other { clause: steps::clause(cure), sccs }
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
        let Report { findings, cures, .. } = member.report;
        Self {
            severity: Severity::of(member.report),
            is_repairable: member.is_repairable(),
            best_cure: cures.first().map(CureKey::of),
            rule: findings.first().filter(|_| cures.is_empty()).map(|finding| finding.rule),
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
        let key = |finding: &'r Finding| CauseKey {
            rule: finding.rule,
            field: finding.path.steps().iter().rfind(|step| matches!(step, Step::Key(_))),
            problem: Some(finding.problem.as_str())
                .filter(|_| number_in(finding).is_none() || finding.exhibit.is_some()),
        };
        grouped(hits.map(|hit| (key(hit.1), hit))).into_iter().map(|(_, hits)| Cause { hits }).collect()
    }

    pub fn finding_count(&self) -> usize {
        self.members.iter().map(|member| member.report.findings.len() + member.report.unlisted).sum()
    }
}

/// The ID or the port that is refused.
pub(super) fn number_in(finding: &Finding) -> Option<i64> {
    if let Some(Value::Int(number)) = finding.found { Some(number) } else { None }
}

impl Cause<'_> {
    pub fn has_many_numbers(&self) -> bool {
        self.hits.iter().any(|(_, finding)| number_in(finding) != number_in(self.hits[0].1))
    }

    /// The first finding's message, with as much of its path as the others share.
    pub fn title(&self) -> String {
        let first = self.hits[0].1;
        let findings = || self.hits.iter().map(|(_, finding)| *finding);
        let steps = first.path.steps();
        let shared = |finding: &Finding| {
            finding.path.steps().iter().rev().zip(steps.iter().rev()).take_while(|(own, firsts)| own == firsts).count()
        };
        let ending = &steps[steps.len() - findings().map(shared).min().unwrap_or_default()..];
        let path = Path::from_iter(ending.iter().skip_while(|step| matches!(step, Step::Index(_))).cloned());
        let container = first.container.clone().filter(|_| findings().all(|it| it.container == first.container));
        match steps.iter().rfind(|step| matches!(step, Step::Key(_))) {
            // They are different items of one list.
            Some(list) if path.steps().is_empty() => {
                format!("{}[*] {}", Path::from_iter([list.clone()]), first.problem)
            }
            _ => Finding { path, container, ..first.clone() }.message(),
        }
    }
}
