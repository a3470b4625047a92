//! Explains why no usable profile admits a pod, and lists the ways out.

use super::case::Case;
use super::guards::Obstacle;
use super::image_fit::ImageFit;
use super::judge::Judge;
use super::pod::{Place, REQUIRED_SCC_ANNOTATION};
use super::profile::Profile;
use super::repair::Repair;
use super::selection::Selection;
use super::trial::{Detail, Removal};
use crate::cluster::Lookup;
use crate::decision::{Finding, Remedy, Report};
use crate::grant::{Grant, Subject};
use crate::rule::Rule;
use crate::settings::Action;
use crate::text::{Shown, list};

/// RBAC is asked about this many profiles just to explain a refusal, the closest first.
const EXPLAINED_PROFILES: usize = 16;

pub(crate) struct Refusal<'r> {
    pub judge: &'r Judge<'r>,
    pub case: Case<'r>,
    pub selection: Selection<'r>,
    /// The repair that a usable profile would accept, or what stands against it.
    pub repair: Option<Result<Repair, Obstacle>>,
}

impl<'r> Refusal<'r> {
    pub fn report(&self) -> Lookup<Report> {
        let mut report = self.violations()?;
        match &self.repair {
            Some(Ok(repair)) => report = report.advice(removal_advice(repair)),
            Some(Err(obstacle)) => {
                report = report.note(obstacle.to_string());
                report.remedies.extend(obstacle.advice().map(Remedy::Change));
            }
            None if self.judge.action == Action::Repair => {
                report = report.note(
                    "No repair: only IDs and SELinux levels are removed, where a usable profile assigns its own.",
                );
            }
            None => {}
        }
        if self.judge.context.is_offline() && !self.case.is_template() {
            report = report.note("On OpenShift no webhook can repair a Pod: SCC admission refuses it first.");
        }
        if report.remedies.is_empty()
            && report.findings.iter().any(|finding| !matches!(finding.rule, Rule::RequiredScc | Rule::NoProfile))
        {
            report = report.advice("change those fields to what is allowed");
        }
        report.remedies.extend(self.other_profiles()?);
        Ok(report)
    }

    /// The usable profiles, the closest first. One that would do after a removal is closer than one
    /// with fewer but lasting violations.
    fn usable(&self) -> Lookup<Vec<&'r Profile<'r>>> {
        let Self { selection, case, .. } = self;
        let distance = |profile| {
            let fit = selection.trial(case.pod, profile, Detail::Findings(0));
            (fit.violations > 0).then_some(((fit.hard_violations, fit.violations), profile))
        };
        let mut failing: Vec<_> = selection.candidates.iter().filter_map(distance).collect();
        failing.sort_by_key(|(distance, _)| *distance);
        let mut usable = Vec::new();
        for (rank, (_, profile)) in failing.into_iter().enumerate() {
            let eligibility = selection.eligibility;
            let via = if rank < EXPLAINED_PROFILES {
                eligibility.may_use(profile)?
            } else {
                eligibility.without_asking(profile)
            };
            usable.extend(via.map(|_| profile));
        }
        Ok(usable)
    }

    fn violations(&self) -> Lookup<Report> {
        let usable = self.usable()?;
        let Some((closest, others)) = usable.split_first() else { return Ok(self.nothing_usable()) };
        let fit = self.selection.trial(self.case.pod, closest, Detail::Findings(Report::MAX_FINDINGS));
        let mut report = self.judge.violation(self.case, Some(closest), fit.findings);
        report.unlisted = fit.violations.saturating_sub(report.findings.len());
        for profile in others.iter().take(EXPLAINED_PROFILES) {
            let fit = self.selection.trial(self.case.pod, profile, Detail::Findings(1));
            let more = fit.violations.checked_sub(1).filter(|more| *more > 0).map(|more| format!(" (and {more} more)"));
            let first = fit.findings.first().map(Finding::message).unwrap_or_default();
            report.notes.push(format!("Not {} either: {first}{}", Shown(profile.name), more.unwrap_or_default()));
        }
        Ok(report)
    }

    fn nothing_usable(&self) -> Report {
        let pod = self.case.pod;
        let eligibility = self.selection.eligibility;
        let subjects: Vec<String> =
            eligibility.account.iter().chain(eligibility.requester).map(|user| Subject::of(user).to_string()).collect();
        let subjects = subjects.join(" or ");
        let findings = match self.selection.candidates {
            [required] if self.selection.is_pinned => {
                let problem = format!("is {}, which is not usable by {subjects}", Shown(required.name));
                let mut findings =
                    vec![Finding::new(Rule::RequiredScc, pod.annotation_path(REQUIRED_SCC_ANNOTATION), problem)];
                findings.extend(self.selection.trial(pod, required, Detail::Findings(Report::MAX_FINDINGS)).findings);
                findings
            }
            _ => vec![Finding::new(
                Rule::NoProfile,
                pod.path(Place::Pod),
                format!("has no profile: none is usable by {subjects}"),
            )],
        };
        self.judge.violation(self.case, None, findings)
    }

    /// The ways out that lead to another profile.
    fn other_profiles(&self) -> Lookup<Vec<Remedy>> {
        let Self { judge, case, selection, .. } = *self;
        let images = ImageFit { pod: case.pod, selection, users: &judge.images };
        let smallest_fit = |profiles: &'r [Profile<'r>]| {
            let fitting = profiles
                .iter()
                .filter(|profile| selection.fits(case.pod, profile) && !images.is_known_not_to_start(profile));
            fitting.min_by_key(|profile| profile.points)
        };
        let as_written = smallest_fit(selection.candidates);
        let mut remedies = Vec::new();
        if !matches!(self.repair, Some(Ok(_))) {
            remedies.extend(self.after_removal(as_written)?);
        }
        if let Some(profile) = as_written {
            let text = match (&self.repair, profile.scc) {
                (_, Some(scc)) if scc.allow_privileged => {
                    format!("run it under {}, which gives it control of the node", Shown(profile.name))
                }
                (Some(Ok(_)), _) => "keep it".to_owned(),
                _ => format!("run it as it is under {}", Shown(profile.name)),
            };
            remedies.push(self.granting(text, profile, Remedy::Grant));
        } else if let Some(profile) = smallest_fit(judge.profiles).filter(|_| selection.is_pinned) {
            let text = format!("set {REQUIRED_SCC_ANNOTATION} to {}", Shown(profile.name));
            let is_usable = selection.eligibility.may_use(profile)?.is_some();
            remedies.push(if is_usable {
                Remedy::Change(text)
            } else {
                self.granting(text + " and allow that", profile, Remedy::ChangeAndGrant)
            });
        }
        Ok(remedies)
    }

    /// A fixed UID beside host networking fits only `privileged`; without the UID a far smaller profile does.
    fn after_removal(&self, as_written: Option<&Profile<'_>>) -> Lookup<Option<Remedy>> {
        let Self { judge, case, selection, .. } = *self;
        let smaller =
            selection.candidates.iter().filter(|profile| as_written.is_none_or(|known| profile.points < known.points));
        let repairs = smaller.filter_map(|profile| Some((profile, Repair::for_profile(selection, case.pod, profile)?)));
        let Some((profile, repair)) = repairs.min_by_key(|(profile, _)| profile.points) else { return Ok(None) };
        if judge.obstacle(case, &repair, selection).is_some() || selection.eligibility.may_use(profile)?.is_some() {
            return Ok(None);
        }
        let fields = list(repair.edits(case.pod).iter().map(|edit| &edit.path));
        let text = format!("remove {fields} and run it under {}", Shown(profile.name));
        Ok(Some(self.granting(text, profile, Remedy::ChangeAndGrant)))
    }

    fn granting(&self, text: String, profile: &Profile<'_>, remedy: fn(String, Vec<Grant>) -> Remedy) -> Remedy {
        let eligibility = self.selection.eligibility;
        match eligibility.grantee() {
            Some(user) if profile.scc.is_some() => {
                remedy(text, vec![Grant::answering(&eligibility.access(user, profile))])
            }
            Some(user) => Remedy::Change(format!(
                "{text}: add {} to the users of profile {}",
                Shown(&user.name),
                Shown(profile.name)
            )),
            None => Remedy::Change(text),
        }
    }
}

fn removal_advice(repair: &Repair) -> &'static str {
    let mut removals = repair.removals();
    match (removals.next(), removals.next()) {
        (Some(Removal::RunAsUser(..)), None) => "remove that field, and the cluster assigns a UID",
        (Some(Removal::SeLinuxLevel(_)), None) => "remove seLinuxOptions, and the cluster assigns a level",
        (_, None) => "remove that ID, and the cluster assigns a group",
        _ => "remove those values, and the cluster assigns its own",
    }
}
