//! The cause of each case in words, with the cures that no command makes.

use clusterfit_policy::json::Change;
use clusterfit_policy::message::data_at_stake;
use clusterfit_policy::text::Shown;
use clusterfit_policy::{self as engine, Finding, ImageUser, Release, Rule};

use super::attempts::foreseen_failures;
use super::cases::{Case, Symptom};
use super::delivery;
use super::denied::Denied;
use super::offers::Offers;
use super::template::Template;
use crate::diagnose::answer::{Diagnosis, ObjectName, Offer, Problem};
use crate::diagnose::judge::Ruling;
use crate::model::{Cure, Step};
use crate::text::grouping::grouped;

const SHOWN_FINDINGS: usize = 6;

pub struct Wording<'w> {
    pub case: &'w Case<'w>,
    pub template: &'w Template<'w>,
    pub offers: Offers<'w>,
    /// Of the workload as it is written.
    pub ruling: &'w Ruling,
    pub release: Release,
}

impl Wording<'_> {
    fn name(&self) -> &ObjectName {
        &self.case.workload.name
    }

    fn retry(&self) -> String {
        delivery::retry(self.offers.shell, self.case)
    }

    pub fn missing_account(&self) -> Option<Diagnosis> {
        let Symptom::NoPods { lacks_account: true, .. } = self.case.symptom else { return None };
        let account = &self.case.workload.account;
        let cause = format!("gets no pods, because its service account {} does not exist", Shown(account));
        let commands = vec![self.offers.shell.create_account(self.name().namespace.as_deref(), account), self.retry()];
        let (evidence, cures) = (self.case.evidence.clone(), vec![Offer::new("create it", commands)]);
        Some(Diagnosis { evidence, cures, ..Diagnosis::new(self.name(), Problem::MissingServiceAccount, cause) })
    }

    pub fn diagnosis(&self, cures: Vec<Offer>) -> Option<Diagnosis> {
        let (ruling, has_cures) = (self.ruling, !cures.is_empty());
        let mut diagnosis = match &self.case.symptom {
            Symptom::NoPods { .. } if !ruling.refusals.is_empty() => self.refused(ruling, has_cures),
            Symptom::NoPods { lacks_account: true, .. } => return None,
            Symptom::NoPods { refusal, .. } => self.refused_but_admissible(*refusal),
            Symptom::WontStart(pod, trouble, user) => {
                let what = match user {
                    Some(ImageUser::Name(name)) => {
                        format!("the kubelet cannot tell whether its image's user {} is root", Shown(name))
                    }
                    Some(_) => format!("its image {} runs as root", Shown(&trouble.image)),
                    None => "its runAsUser is 0".to_owned(),
                };
                let under = pod.scc.as_deref().map(|scc| format!(" under the SCC {}", Shown(scc))).unwrap_or_default();
                let cause = format!("will not start, because runAsNonRoot is true{under}, and {what}");
                let advice = Offer::advice("give it a numeric UID other than 0, as runAsUser or as the image's USER");
                Diagnosis { cures: vec![advice], ..Diagnosis::new(self.name(), Problem::WontStart, cause) }
            }
            Symptom::Denied(denial) => Denied::of(denial, self.template, ruling).diagnosis(self.name(), has_cures),
            Symptom::Slow(pod, walk) => walk.diagnosis(self.name(), pod, self.release),
            Symptom::Outdated(pod) => {
                let cause = format!(
                    "does not roll out, because its pod {} of an earlier template does not run",
                    Shown(&pod.name)
                );
                let deletion = vec![delivery::deletion(self.offers.shell, self.case, pod)];
                let cures = vec![Offer::new("delete that pod, so that it comes back with the new template", deletion)];
                Diagnosis { cures, ..Diagnosis::new(self.name(), Problem::BlockedRollout, cause) }
            }
            Symptom::Crashed(_) => match foreseen_failures(ruling).flat_map(|report| &report.findings).next() {
                Some(finding) => {
                    let cause = format!("crashes, perhaps because {}", finding.message());
                    Diagnosis::new(self.name(), Problem::LikelyRestricted, cause)
                }
                None => Diagnosis::none_of_ours(self.name(), "crashes, with no sign of a missing permission"),
            },
        };
        diagnosis.evidence.splice(0..0, self.case.evidence.iter().cloned());
        diagnosis.cures.splice(0..0, cures);
        if matches!(self.case.symptom, Symptom::Denied(_) | Symptom::Slow(..)) {
            diagnosis.cures.sort_by_key(Offer::harm);
        }
        diagnosis.notes.extend(ruling.unanswered.iter().cloned());
        diagnosis.notes.extend(self.source_note().filter(|_| has_cures));
        Some(diagnosis)
    }

    fn refused(&self, Ruling { refusals, repairs, pod, .. }: &Ruling, has_cures: bool) -> Diagnosis {
        let is_of_owner = |finding: &Finding| matches!(finding.rule, Rule::OwnerFinalizers | Rule::OwnerUnknownKind);
        let mut findings = Vec::from_iter(refusals.iter().flat_map(|report| &report.findings));
        // A StatefulSet's claims are made before its pods, so their refusal is the one that its controller reports.
        findings.sort_by_key(|finding| !is_of_owner(finding));
        let first = findings.first().map(|finding| finding.message()).unwrap_or_default();
        let problem =
            if findings.iter().any(|it| is_of_owner(it)) { Problem::OwnerReference } else { Problem::PodsRefused };
        let by =
            if findings.iter().all(|it| it.rule == Rule::PodSecurity) { "Pod Security refuses them: " } else { "" };
        let mut diagnosis = Diagnosis::new(self.name(), problem, format!("gets no pods, because {by}{first}"));
        diagnosis.notes.extend(other_faults(findings.get(1..).unwrap_or_default()));
        if repairs.iter().any(|edit| edit.change == Change::Remove) {
            diagnosis.notes.push("If its image needs those IDs, take a cure that keeps them.".into());
        }
        let cures = || refusals.iter().flat_map(|report| &report.cures);
        let is_removal = |cure: &Cure| matches!(cure.of_admission(), Some(engine::Cure::RemoveDespiteData(_)));
        if let Some(volume) = pod.as_ref().and_then(|pod| pod.storage.data()).filter(|_| cures().any(is_removal)) {
            diagnosis.notes.push(format!("Its IDs should stay, because {}.", data_at_stake(volume)));
        }
        diagnosis.cures.extend(refusals.iter().filter_map(|refusal| self.offers.relabelling(refusal)).map(
            |mut cure| {
                cure.commands.push(self.retry());
                cure
            },
        ));
        if !has_cures {
            let others = cures().filter(|cure| !matches!(cure.steps[..], [Step::LowerLevel { .. }]));
            diagnosis.cures.extend(others.map(|cure| Offer::of(cure.clone(), Vec::new())));
        }
        diagnosis
    }

    /// The engine admits the template, so the pod that the cluster has judged was another, or the cluster has changed.
    fn refused_but_admissible(&self, refusal: Option<&str>) -> Diagnosis {
        let retry = vec![Offer::new("make its controller try again now", vec![self.retry()])];
        let Some(refusal) = refusal else {
            let what = "has no pods, though its service account exists and nothing that clusterfit judges refuses them";
            return Diagnosis { cures: retry, ..Diagnosis::none_of_ours(self.name(), what) };
        };
        let indexes =
            refusal.split(".containers[").skip(1).filter_map(|rest| rest.split(']').next()?.parse::<usize>().ok());
        if indexes.max().is_some_and(|index| index >= self.template.spec.containers.len()) {
            let cause = "gets no pods, because a webhook adds a container to them that no usable SCC admits";
            let cures = vec![Offer::advice("configure the injector for OpenShift, so that it sets no fixed UID")];
            return Diagnosis { cures, ..Diagnosis::new(self.name(), Problem::PodsRefused, cause) };
        }
        let cause = "was refused its pods, but its template would be admitted now";
        let note = "If it is refused again, a webhook changes its pods, or one of the assumptions is wrong.".to_owned();
        Diagnosis { cures: retry, notes: vec![note], ..Diagnosis::new(self.name(), Problem::PodsRefused, cause) }
    }

    fn source_note(&self) -> Option<String> {
        let workload = self.case.workload;
        let source = workload.installer.filter(|_| workload.operator().is_none())?;
        Some(format!("{source} manages {} and may undo a patch, so make the same change there.", workload.name))
    }
}

/// A sentence for each fault, however many containers have it.
fn other_faults(findings: &[&Finding]) -> Vec<String> {
    let sentence = |(_, alike): (_, Vec<&Finding>)| match alike.len() - 1 {
        0 => format!("Also, {}.", alike[0].message()),
        more => format!("Also, {}, and {more} more like it.", alike[0].message()),
    };
    let faults = grouped(findings.iter().map(|finding| ((finding.rule, &finding.problem), *finding)));
    faults.into_iter().take(SHOWN_FINDINGS).map(sentence).collect()
}
