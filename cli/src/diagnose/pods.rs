//! Words each case, and proves its cures: as it is, then with each change, and then with the grants that it still needs.

use anyhow::Result;
use clusterfit_policy::json::Change;
use clusterfit_policy::message::data_at_stake;
use clusterfit_policy::text::Shown;
use clusterfit_policy::{self as engine, Grant, ImageUser, Rule};

use super::answer::{Diagnosis, ObjectName, Offer, Problem};
use super::attempts::{Template, attempts, foreseen_failures};
use super::cases::{Case, Symptom};
use super::judge::{Granting, Ruling, Variant, judge};
use super::shell::Shell;
use super::workload::Kind;
use crate::cluster::live::Cluster;
use crate::model::{Cure, Ids, Loss, Options, Pod, Proof, Report, Step, User};
use crate::text::denials::is_about_escalation;
use crate::text::json_patch::difference;
use crate::text::spliced;

const SHOWN_FINDINGS: usize = 6;

/// A cure, and what has become of the workload with it.
struct Attempt {
    cure: Cure,
    variant: Variant,
    ruling: Ruling,
}

pub fn diagnose(cluster: &Cluster, cases: &[Case<'_>], options: &Options, shell: &Shell) -> Result<Vec<Diagnosis>> {
    let unchanged =
        Vec::from_iter(cases.iter().map(|case| Variant { json: case.workload.json.clone(), granting: None }));
    let as_written = judge(&unchanged, options)?;
    let mut diagnoses = Vec::new();
    for ((case, ruling), mut tried) in cases.iter().zip(&as_written).zip(prove(cases, &as_written, options)?) {
        for attempt in &mut tried {
            attempt.cure.losses.extend(loses_data(case, ruling, attempt).then_some(Loss::DataOfPresentIds));
        }
        tried.sort_by_key(|attempt| attempt.cure.risks_data());
        let wording = Wording { cluster, shell, case, template: Template::of(case) };
        let mut cures = Vec::<Offer>::new();
        for attempt in &tried {
            let is_new = |new: &Offer| cures.iter().all(|old| new.commands.is_empty() || old.commands != new.commands);
            cures.extend(wording.offer(attempt)?.filter(is_new));
        }
        diagnoses.extend(wording.missing_account());
        diagnoses.extend(wording.diagnosis(ruling, cures));
    }
    Ok(diagnoses)
}

/// The attempts of each case. The first cures of all the cases are judged together, then the second ones, and so on.
fn prove(cases: &[Case<'_>], as_written: &[Ruling], options: &Options) -> Result<Vec<Vec<Attempt>>> {
    let of_case = |(case, ruling): (&Case<'_>, &Ruling)| -> Result<Vec<Attempt>> {
        let attempt = |cure: Cure| {
            let variant = Variant { json: spliced(&case.workload.json, &cure.all_edits())?, granting: None };
            Ok(Attempt { cure, variant, ruling: Ruling::default() })
        };
        attempts(case, ruling, &options.images).into_iter().map(attempt).collect()
    };
    let mut tried = cases.iter().zip(as_written).map(of_case).collect::<Result<Vec<_>>>()?;
    let rule = |round: &mut [&mut Attempt]| -> Result<()> {
        let rulings = judge(round.iter().map(|attempt| &attempt.variant), options)?;
        round.iter_mut().zip(rulings).for_each(|(attempt, ruling)| attempt.ruling = ruling);
        Ok(())
    };
    for rank in 0..tried.iter().map(Vec::len).max().unwrap_or_default() {
        let mut round = Vec::from_iter(tried.iter_mut().filter_map(|attempts| attempts.get_mut(rank)));
        rule(&mut round)?;
        round.iter_mut().for_each(|attempt| attempt.variant.granting = attempt.ruling.granting.take());
        round.retain(|attempt| attempt.variant.granting.is_some());
        rule(&mut round)?;
    }
    Ok(tried)
}

/// For a pod that exists. `check` has weighed the cures of one that is refused.
fn loses_data(case: &Case<'_>, as_written: &Ruling, attempt: &Attempt) -> bool {
    let Some(pod) = as_written.pod.as_ref().filter(|pod| pod.storage.data().is_some()) else { return false };
    // Only a container that has started has used its volumes under the IDs that it was admitted with.
    let in_use = match case.symptom {
        Symptom::NoPods { .. } => None,
        Symptom::WontStart(..) => pod.written().ok().and_then(|template| template.spec),
        Symptom::Denied(..) | Symptom::Crashed(_) => pod.running().ok(),
    };
    let after = attempt.ruling.pod.iter().flat_map(Pod::running).next();
    !matches!(attempt.cure.steps[..], [Step::RunAs(User::Usual { .. })])
        && in_use.zip(after).is_some_and(|(old, new)| !Ids::are_all_kept(&old, &new))
}

/// Whether the person logged in holds all that these grants give, as they must to hand it on.
pub fn may_grant(cluster: &Cluster, grants: &[Grant]) -> Result<bool> {
    for Grant { permission, names, .. } in grants {
        let (namespace, name) =
            (permission.namespace.as_deref().unwrap_or_default(), names.first().map_or("", String::as_str));
        if !cluster.reviewer.may(
            permission.verb.as_str(),
            &permission.group,
            &permission.rule_resource(),
            namespace,
            name,
        )? {
            return Ok(false);
        }
    }
    Ok(true)
}

struct Wording<'w> {
    cluster: &'w Cluster,
    shell: &'w Shell,
    case: &'w Case<'w>,
    template: Template,
}

impl Wording<'_> {
    fn name(&self) -> &ObjectName {
        &self.case.workload.name
    }

    /// None if the engine still refuses the pods.
    fn offer(&self, Attempt { cure, variant, ruling }: &Attempt) -> Result<Option<Offer>> {
        let mut offer = Offer::of(cure.clone(), Vec::new());
        if let Some(Granting { cures, warnings, yaml }) = &variant.granting {
            let grants = &Vec::from_iter(cures.iter().flat_map(Cure::grants).cloned());
            offer.cure = cures.iter().cloned().fold(offer.cure, Cure::and);
            (offer.commands, offer.needs_admin) = (self.shell.grant(grants, yaml), !may_grant(self.cluster, grants)?);
            offer.warnings.clone_from(warnings);
        }
        offer.cure.proof = Proof::Admitted;
        for refusal in &ruling.refusals {
            // A level that someone has set by hand does not follow the grant.
            let Some(relabel) = self.relabelling(refusal).filter(|_| variant.granting.is_some()) else {
                return Ok(None);
            };
            offer.cure = offer.cure.and(relabel.cure);
            offer.needs_admin |= relabel.needs_admin;
            offer.commands.extend(relabel.commands);
        }
        offer.needs_new_pod = self.case.workload.kind == Kind::Pod;
        if !offer.needs_new_pod {
            offer.commands.extend(self.delivery(&variant.json)?);
        }
        Ok(Some(offer))
    }

    fn relabelling(&self, refusal: &Report) -> Option<Offer> {
        let (cure, command) = refusal.cures.iter().find_map(|cure| match &cure.steps[..] {
            [Step::LowerLevel { label, level, .. }] => {
                Some((cure, self.shell.label_namespace(self.name().namespace.as_deref()?, label, level)))
            }
            _ => None,
        })?;
        let needs_admin = !self.cluster.reviewer.may("patch", "", "namespaces", "", "").ok()?;
        Some(Offer { needs_admin, ..Offer::of(cure.clone(), vec![command]) })
    }

    /// The commands that store the changed workload, and make its controller start new pods at once.
    fn delivery(&self, changed: &str) -> Result<Vec<String>> {
        let (workload, shell) = (self.case.workload, self.shell);
        let operations = difference(&serde_json::from_str(&workload.json)?, &serde_json::from_str(changed)?);
        if operations.is_empty() {
            return Ok(vec![self.retry()]);
        }
        if workload.kind == Kind::Job {
            return Ok(vec![shell.replace_job(&workload.name, &workload.json, operations)?]);
        }
        let mut commands = vec![shell.patch(&workload.name, operations)];
        match (workload.kind, &self.case.symptom, &self.case.family.current) {
            // Under `concurrencyPolicy: Forbid`, the Job that is stuck would hold up every later one.
            (Kind::CronJob, _, Some(job)) => commands.push(shell.on("delete", &job.name)),
            (
                Kind::StatefulSet | Kind::ReplicaSet | Kind::ReplicationController,
                Symptom::WontStart(pod, ..) | Symptom::Denied(pod, ..) | Symptom::Crashed(pod),
                _,
            ) => {
                let pod = ObjectName { name: pod.name.clone(), resource: "pods".into(), ..workload.name.clone() };
                commands.push(shell.on("delete --wait=false", &pod));
            }
            _ => {}
        }
        Ok(commands)
    }

    /// A controller that has failed waits for up to a quarter of an hour, unless its object changes.
    fn retry(&self) -> String {
        let maker = &self.case.family.maker().name;
        format!("{} clusterfit/retried=\"$(date +%s)\"", self.shell.on("annotate --overwrite", maker))
    }

    fn missing_account(&self) -> Option<Diagnosis> {
        let Symptom::NoPods { lacks_account: true, .. } = self.case.symptom else { return None };
        let account = &self.case.workload.account;
        let cause = format!("gets no pods, because its service account {} does not exist", Shown(account));
        let commands = vec![self.shell.create_account(self.name().namespace.as_deref(), account), self.retry()];
        let (evidence, cures) = (self.case.evidence.clone(), vec![Offer::new("create it", commands)]);
        Some(Diagnosis { evidence, cures, ..Diagnosis::new(self.name(), Problem::MissingServiceAccount, cause) })
    }

    fn diagnosis(&self, ruling: &Ruling, cures: Vec<Offer>) -> Option<Diagnosis> {
        let has_cures = !cures.is_empty();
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
            Symptom::Denied(..) => self.denied(ruling, has_cures)?,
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
        diagnosis.notes.extend(ruling.unanswered.iter().cloned());
        diagnosis.notes.extend(self.source_note().filter(|_| has_cures));
        Some(diagnosis)
    }

    fn refused(&self, Ruling { refusals, repairs, pod, .. }: &Ruling, has_cures: bool) -> Diagnosis {
        let findings = Vec::from_iter(refusals.iter().flat_map(|report| &report.findings));
        let first = findings.first().map(|finding| finding.message()).unwrap_or_default();
        let problem = match findings.first().map(|finding| finding.rule) {
            Some(Rule::OwnerFinalizers | Rule::OwnerUnknownKind) => Problem::OwnerReference,
            _ => Problem::PodsRefused,
        };
        let by =
            if findings.iter().all(|it| it.rule == Rule::PodSecurity) { "Pod Security refuses them: " } else { "" };
        let mut diagnosis = Diagnosis::new(self.name(), problem, format!("gets no pods, because {by}{first}"));
        diagnosis
            .notes
            .extend(findings.iter().skip(1).take(SHOWN_FINDINGS).map(|it| format!("Also, {}.", it.message())));
        if repairs.iter().any(|edit| edit.change == Change::Remove) {
            diagnosis.notes.push("If its image needs those IDs, take a cure that keeps them.".into());
        }
        let cures = || refusals.iter().flat_map(|report| &report.cures);
        let is_removal = |cure: &Cure| matches!(cure.of_admission(), Some(engine::Cure::RemoveDespiteData(_)));
        if let Some(volume) = pod.as_ref().and_then(|pod| pod.storage.data()).filter(|_| cures().any(is_removal)) {
            diagnosis.notes.push(format!("Its IDs should stay, because {}.", data_at_stake(volume)));
        }
        diagnosis.cures.extend(refusals.iter().filter_map(|refusal| self.relabelling(refusal)).map(|mut cure| {
            cure.commands.push(self.retry());
            cure
        }));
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
        if indexes.max().is_some_and(|index| index >= self.template.container_count()) {
            let cause = "gets no pods, because a webhook adds a container to them that no usable SCC admits";
            let cures = vec![Offer::advice("configure the injector for OpenShift, so that it sets no fixed UID")];
            return Diagnosis { cures, ..Diagnosis::new(self.name(), Problem::PodsRefused, cause) };
        }
        let cause = "was refused its pods, but its template would be admitted now";
        let note = "If it is refused again, a webhook changes its pods, or one of the assumptions is wrong.".to_owned();
        Diagnosis { cures: retry, notes: vec![note], ..Diagnosis::new(self.name(), Problem::PodsRefused, cause) }
    }

    fn denied(&self, ruling: &Ruling, has_cures: bool) -> Option<Diagnosis> {
        let Symptom::Denied(pod, trouble, line) = &self.case.symptom else { return None };
        let (name, uid) = (self.name(), self.template.assigned_uid(trouble));
        if let Some(finding) =
            ruling.refusals.iter().flat_map(|report| &report.findings).find(|it| it.rule == Rule::WontStart)
        {
            return Some(Diagnosis::new(
                name,
                Problem::WontStart,
                format!("will not start, because {}", finding.message()),
            ));
        }
        if is_about_escalation(line) {
            return Some(Diagnosis::new(
                name,
                Problem::NoEscalation,
                "crashes, because a program of it may not gain privileges",
            ));
        }
        if let Some(port) = self.template.low_port(line) {
            let cause = format!("crashes, because only root may bind port {port}");
            let cures = vec![Offer::advice("make it listen on a port from 1024 up")];
            return Some(Diagnosis { cures, ..Diagnosis::new(name, Problem::LowPort, cause) });
        }
        let mut diagnosis = match (self.template.unasked_scc(pod).filter(|_| has_cures), uid) {
            (Some(scc), _) => {
                let user = uid.map_or("the image's user, with no group for its volumes".into(), |uid| {
                    format!("UID {uid}, whatever the image's user is")
                });
                let cause = format!(
                    "crashes on a permission, because the SCC {} has taken it over and runs it as {user}",
                    Shown(scc)
                );
                let mut diagnosis = Diagnosis::new(name, Problem::TakenOver, cause);
                let won = ruling.choice.iter().filter(|choice| choice.profile == scc);
                diagnosis.notes.extend(won.map(|choice| format!("{} wins: {}.", Shown(scc), choice.reason)));
                diagnosis
            }
            (None, Some(uid)) => {
                let cause = format!(
                    "crashes on a permission, because it runs under the assigned UID {uid} and not as its image's user"
                );
                Diagnosis::new(name, Problem::AssignedUid, cause)
            }
            (None, None) if has_cures => Diagnosis::new(
                name,
                Problem::LikelyRestricted,
                "crashes on a permission, though as the user that it asks for",
            ),
            (None, None) => {
                return Some(Diagnosis::none_of_ours(
                    name,
                    "crashes on a permission, but as the user that it asks for",
                ));
            }
        };
        let rebuild = "build the image so that group 0 may write where it writes (chgrp -R 0 DIR && chmod -R g=u DIR); \
                       `clusterfit image` lists those folders";
        diagnosis.cures.extend(uid.map(|_| Offer::advice(rebuild)));
        Some(diagnosis)
    }

    fn source_note(&self) -> Option<String> {
        let workload = self.case.workload;
        let operator =
            workload.controller().map(|owner| format!("The operator of {} {}", Shown(&owner.kind), Shown(&owner.name)));
        let source = operator.or(workload.installer.map(str::to_owned))?;
        Some(format!("{source} manages {} and may undo a patch, so make the same change there.", workload.name))
    }
}
