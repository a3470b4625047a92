//! What follows once a profile admits a pod: the match with its images, the repair's record, the defaults.

use super::case::Case;
use super::guards::against_move;
use super::image_fit::{ImageFit, Misfit};
use super::judge::{Judge, Judgement};
use super::pod::{Pod, REQUIRED_SCC_ANNOTATION, SCC_ANNOTATION, SUBJECT_TYPE_ANNOTATION};
use super::profile::Profile;
use super::repair::Repair;
use super::selection::{Selection, Winner};
use super::trial::Detail;
use crate::cluster::Lookup;
use crate::decision::{Choice, Finding, Outcome, Report};
use crate::json::Edit;
use crate::settings::{Action, Phase};
use crate::text::{Shown, list};

const ARGO_CD_ANNOTATION: &str = "argocd.argoproj.io/tracking-id";

pub(crate) struct Admitted<'a> {
    pub judge: &'a Judge<'a>,
    /// With the repair, if any, already applied.
    pub case: Case<'a>,
    pub selection: Selection<'a>,
    pub winner: Winner<'a>,
    pub judgement: Judgement,
}

impl<'a> Admitted<'a> {
    pub fn finish(mut self) -> Lookup<Judgement> {
        let context = self.judge.context;
        let mut reason = None;
        // The validating phase must accept whatever the mutating one chose.
        if context.settings.phase == Phase::Mutating || context.is_audit() {
            reason = self.match_images()?;
        }
        if context.is_offline() {
            self.warn_of_unknown_images()?;
            let reason = reason.unwrap_or_else(|| self.selection.reason(self.winner));
            let is_range_known = self.selection.namespace.level().is_some();
            let example = super::ranges::NamespaceIds::Known {
                uids: crate::ids::IdRange::parse_block("1000700000/10000"),
                groups: crate::ids::IdRange::parse_blocks("1000700000/10000").unwrap_or_default(),
                level: "s0:c26,c25".into(),
            };
            let selection =
                if is_range_known { self.selection } else { Selection { namespace: &example, ..self.selection } };
            let defaults = selection.trial(self.case.pod, self.winner.profile, Detail::Defaults).defaults;
            let (profile, spec) = (self.winner.profile.name.to_owned(), self.case.pod.site.spec.clone());
            self.judgement.choices.push(Choice { profile, reason, spec, defaults, is_range_known });
        } else if !self.case.is_template() && self.judge.action.enforces() && context.may_patch() {
            self.write_defaults();
        }
        Ok(self.judgement)
    }

    pub fn record_repair(&mut self, original: Pod<'_>, repair: &Repair) {
        let edits = repair.edits(original);
        let mut findings = Vec::new();
        for removal in repair.removals().take(Report::MAX_FINDINGS) {
            let (path, value) = (removal.path(original), removal.value(original));
            self.judgement.record.push(format!("removed {path}={value}"));
            findings.push(Finding::new(
                removal.rule(),
                path,
                format!("had {value}, now removed: the cluster assigns its own"),
            ));
        }
        let is_argo_cd = self.judge.context.request.object.metadata.annotations.get(ARGO_CD_ANNOTATION).is_some();
        let pointers = is_argo_cd.then(|| list(edits.iter().map(|edit| edit.path.pointer())));
        let mut report = self.repaired(edits, findings, self.winner.profile);
        report.unlisted = repair.removals().count().saturating_sub(report.findings.len());
        report.notes.extend(pointers.map(|pointers| {
            format!(
                "Argo CD shows this as drift until Git agrees, or ignoreDifferences has the jsonPointers {pointers}"
            )
        }));
        let keep = "if the image needs those IDs, annotate the pod with clusterfit/repair: \"false\" and allow it a profile that fits";
        self.judgement.reports.push(report.advice(keep));
    }

    fn repaired(&self, edits: Vec<Edit>, findings: Vec<Finding>, profile: &Profile<'_>) -> Report {
        let headline =
            format!("{} was repaired (profile {})", self.judge.context.request.describe(), Shown(profile.name));
        Report::new(Outcome::Repaired(edits), headline, findings)
    }

    fn images(&self) -> ImageFit<'a> {
        ImageFit { pod: self.case.pod, selection: self.selection, users: &self.judge.images }
    }

    fn why_it_won(&self) -> String {
        format!("Profile {} wins: {}.", Shown(self.winner.profile.name), self.selection.reason(self.winner))
    }

    /// Reports or replaces a winner that is a poor fit. Returns the reason for a replacement.
    fn match_images(&mut self) -> Lookup<Option<String>> {
        let Some(misfit) = self.images().misfit(self.winner.profile)? else { return Ok(None) };
        let better = self.images().best()?.filter(|best| best.profile.name != self.winner.profile.name);
        let obstacle = better.and_then(|better| against_move(self.case, better.profile));
        let why_it_won = self.why_it_won();
        if let (Some(better), None, Action::Repair) = (better, &obstacle, self.judge.action) {
            let (Misfit::WontStart(findings) | Misfit::UidReplaced { findings, .. }) = misfit;
            self.move_to(better, findings, why_it_won);
            return Ok(Some("it is the first usable profile that suits the images".to_owned()));
        }
        let mut report = match misfit {
            Misfit::WontStart(findings) => {
                self.advise_a_uid(self.judge.violation(self.case, Some(self.winner.profile), findings), better)
            }
            Misfit::UidReplaced { findings, kept_by } => {
                let headline =
                    format!("{} may not be able to use its image's files", self.judge.context.request.describe());
                Report::new(Outcome::Warned, headline, findings)
                    .advice(pin_advice(better.map_or(kept_by, |better| better.profile)))
            }
        };
        report.notes.push(why_it_won);
        report.notes.extend(obstacle.map(|obstacle| obstacle.to_string()));
        self.judgement.reports.push(report);
        Ok(None)
    }

    fn move_to(&mut self, better: Winner<'a>, findings: Vec<Finding>, why_the_other_won: String) {
        let name = better.profile.name;
        let mut edits = Vec::new();
        let mut note = format!("Profile {} is taken instead", Shown(name));
        if self.case.is_template() {
            let path = self.case.pod.annotation_path(REQUIRED_SCC_ANNOTATION);
            note = format!("{note}, by setting {path}");
            self.judgement.record.push(format!("pinned {REQUIRED_SCC_ANNOTATION}={}", Shown(name)));
            edits.push(Edit::set(path, name.into()));
        }
        self.judgement
            .reports
            .push(self.repaired(edits, findings, better.profile).note(why_the_other_won).note(note + "."));
        self.winner = better;
    }

    fn advise_a_uid(&self, mut report: Report, other: Option<Winner<'_>>) -> Report {
        if let Some(other) = other {
            report = report.advice(pin_advice(other.profile));
        } else if self.selection.is_pinned {
            report = report.advice(format!("remove {REQUIRED_SCC_ANNOTATION}, so that a profile may assign a UID"));
        }
        report.advice("give it a numeric UID other than 0, as runAsUser or as the image's USER")
    }

    fn warn_of_unknown_images(&mut self) -> Lookup<()> {
        let findings = self.images().unverified(self.winner.profile);
        if !findings.is_empty() {
            let headline = format!("{} may not start", self.judge.context.request.describe());
            let report = Report::new(Outcome::Warned, headline, findings).note(self.why_it_won());
            let report = self.advise_a_uid(report, self.images().first_assigning()?);
            self.judgement.reports.push(report.advice("state the image's user in pods.images.users"));
        }
        Ok(())
    }

    fn write_defaults(&mut self) {
        let (pod, Winner { profile, via }) = (self.case.pod, self.winner);
        self.judgement.defaults = self.selection.trial(pod, profile, Detail::Defaults).defaults;
        let annotations = [(SCC_ANNOTATION, profile.name), (SUBJECT_TYPE_ANNOTATION, via.subject_type())];
        for (key, value) in annotations.into_iter().filter(|_| profile.scc.is_some()) {
            if pod.annotations.get(key) != Some(value) {
                self.judgement.defaults.push(Edit::set(pod.annotation_path(key), value.into()));
            }
        }
    }
}

fn pin_advice(profile: &Profile<'_>) -> String {
    format!("annotate the pod with {REQUIRED_SCC_ANNOTATION}: {}", Shown(profile.name))
}
