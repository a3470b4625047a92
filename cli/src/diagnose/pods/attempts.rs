//! The cures to try on a case, the best first. None is offered before the engine has admitted its result.

use clusterfit_policy::{self as engine, ImageUser, Rule};

use super::cases::{Case, Symptom};
use super::denied::Denied;
use super::template::Template;
use crate::diagnose::judge::Ruling;
use crate::model::{Cure, Report, Step, User};

/// Names that have the same UID in all common images.
const KNOWN_USERS: [(&str, u32); 2] = [("nobody", 65534), ("nonroot", 65532)];

/// One with no steps leaves the workload as it is, and stands for its best grant.
pub fn attempts(case: &Case<'_>, template: &Template<'_>, as_written: &Ruling) -> Vec<Cure> {
    let assigned = |pod| template.with_assigned_uid(pod);
    let mut cures = match &case.symptom {
        Symptom::NoPods { .. } => return of_refusal(template, as_written),
        Symptom::WontStart(pod, trouble, user) => {
            let name = if let Some(ImageUser::Name(name)) = user { name.as_str() } else { "" };
            let usual = KNOWN_USERS.into_iter().filter(|(known, _)| *known == name);
            let usual = usual.map(|(name, uid)| {
                let edit = template.subject(&trouble.container).map(|subject| subject.naming(uid));
                Cure::editing(Step::RunAs(User::Usual { name, uid: uid.into() }), edit)
            });
            let (own, repair) = (template.allowing_root(pod), Cure::editing(Step::Edit, as_written.repairs.clone()));
            let others = if name.is_empty() { [own, assigned(pod)] } else { [assigned(pod), own] };
            [repair].into_iter().chain(usual).chain(others).collect()
        }
        Symptom::Crashed(_) => {
            let foreseen = foreseen_failures(as_written).flat_map(|report| &report.cures);
            let repair = foreseen.clone().next().map(|_| Cure::editing(Step::Edit, as_written.repairs.clone()));
            repair.into_iter().chain(foreseen.cloned()).collect()
        }
        Symptom::Denied(denial) => Denied::of(denial, template, as_written).attempts(),
        Symptom::Slow(_, walk) => walk.attempts(template),
        Symptom::Outdated(_) => Vec::new(),
    };
    cures.retain(|cure| !cure.edits.is_empty());
    cures
}

/// The warnings of `check` that explain a crash whose log names no permission.
pub fn foreseen_failures(as_written: &Ruling) -> impl Iterator<Item = &Report> + Clone {
    let rules = [Rule::FsGroup, Rule::Privileges, Rule::Capabilities, Rule::ImageFiles];
    let is_about_setuid = |report: &Report| report.cures.iter().any(|cure| cure.steps.contains(&Step::AllowEscalation));
    as_written
        .warnings
        .iter()
        .filter(move |report| report.findings.iter().any(|it| rules.contains(&it.rule)) || is_about_setuid(report))
}

/// The cures of `check` in its order, as far as a command can make them.
fn of_refusal(template: &Template<'_>, Ruling { refusals, repairs, granting, .. }: &Ruling) -> Vec<Cure> {
    let (mut attempts, mut has_grant) = (Vec::new(), granting.is_none());
    for cure in refusals.iter().flat_map(|report| &report.cures) {
        let edits = cure.all_edits();
        match cure.of_admission() {
            _ if cure.needs_no_edit() && !std::mem::replace(&mut has_grant, true) => attempts.push(Cure::default()),
            _ if edits.is_empty() => {}
            None | Some(engine::Cure::UserNamespace { .. }) => attempts.push(cure.clone()),
            // With no line of a file to point at, the words have to name the fields.
            Some(_) => attempts.push(Cure::editing(Step::Edit, edits).losing(cure.losses.iter().cloned())),
        }
    }
    if !repairs.is_empty() && attempts.iter().all(|cure| cure.all_edits() != *repairs) {
        let losses = refusals.iter().flat_map(|report| report.cures.first()).flat_map(|cure| cure.losses.clone());
        attempts.insert(0, Cure::editing(Step::Edit, repairs.clone()).losing(losses));
    }
    if template.is_pinned && !refusals.is_empty() {
        let first_grant = attempts.iter().position(|cure| cure.steps.is_empty()).unwrap_or(attempts.len());
        attempts.insert(first_grant, template.unpinning());
    }
    attempts
}
