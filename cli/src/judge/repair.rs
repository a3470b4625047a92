//! Chooses what `fix` makes of an object, by what its pods would lose.
//!
//! The engine's repair gets a pod admitted. The cures that are marked as repairs then keep it running.

use anyhow::Result;
use clusterfit_policy::settings::RepairKind;
use clusterfit_policy::{self as engine, Outcome, Rule};

use super::prover::Prover;
use super::{admission, running};
use crate::model::{Cure, Judged, Loss, Report, Step, Verdict};

/// One cure may uncover the need for another. Each is made once, so this only bounds the work.
const MOST_CURES: usize = 200;

/// Adds what follows SCC admission, and completes the repairs.
pub(crate) fn review<'m>(judged: &mut Judged<'m>, prover: &mut Prover<'_, 'm>) -> Result<()> {
    let has_images = prover.admitter.options.images.has_sources() && !judged.pods.is_empty();
    let reasons = if has_images { choose_by_images(judged, prover)? } else { Vec::new() };
    let of_admission = judged.reports.len();
    add_findings(judged, prover);
    judged.reports.splice(of_admission..of_admission, reasons);
    let Some(cured) = with_every_repair(judged, prover) else { return Ok(()) };
    let hardens = |cure: &Cure| cure.steps.contains(&Step::Harden);
    if judged.reports.iter().flat_map(|report| &report.cures).any(hardens) && running::is_harmed(&cured, prover) {
        put_last(judged, hardens);
        return Ok(());
    }
    if judged.verdict == Verdict::Refused && cured.verdict == Verdict::Admitted {
        share_repair(judged);
    }
    if judged.verdict != Verdict::Admitted && cured.verdict == Verdict::Admitted {
        (judged.verdict, judged.choice, judged.pods) = (Verdict::Repairable, cured.choice, cured.pods);
    }
    judged.repairs = cured.repairs;
    Ok(())
}

/// The repair for a warning may end a refusal too, and is then its best cure.
fn share_repair(judged: &mut Judged<'_>) {
    let Some(repair) = judged.reports.iter().flat_map(|it| &it.cures).find(|cure| cure.is_repair).cloned() else {
        return;
    };
    let lacks_one =
        |report: &&mut Report| report.outcome == Outcome::Refused && !report.cures.iter().any(|it| it.is_repair);
    judged.reports.iter_mut().filter(lacks_one).for_each(|report| report.cures.insert(0, repair.clone()));
}

fn add_findings(judged: &mut Judged<'_>, prover: &Prover<'_, '_>) {
    running::review(judged, prover);
    admission::review_pods(judged, prover);
}

/// The object after each cure that is a repair, with the findings that are left. None if there is no such cure.
fn with_every_repair<'m>(judged: &Judged<'m>, prover: &Prover<'_, 'm>) -> Option<Judged<'m>> {
    let mut cured: Option<Judged<'m>> = None;
    for _ in 0..MOST_CURES {
        let last = cured.as_ref().unwrap_or(judged);
        let is_due = |cure: &&Cure| cure.is_repair && !cure.edits.iter().all(|edit| last.repairs.contains(edit));
        // Who a container runs as decides what else it needs, so a cure for that goes first.
        let sets_user = |cure: &&Cure| cure.steps.iter().any(|step| matches!(step, Step::RunAs(_) | Step::Harden));
        let due = last.reports.iter().filter_map(|report| report.cures.iter().find(is_due));
        let Some(mut next) = due.min_by_key(|cure| !sets_user(cure)).and_then(|cure| prover.with(last, &cure.edits))
        else {
            break;
        };
        add_findings(&mut next, prover);
        cured = Some(next);
    }
    cured
}

/// Judges the object again with what its images show. Returns the reports that say why a UID stays.
fn choose_by_images<'m>(judged: &mut Judged<'m>, prover: &mut Prover<'_, 'm>) -> Result<Vec<Report>> {
    let has_all_images = running::learn_from_images(judged, prover);
    let repairs =
        if has_all_images && prover.repairs.follows_evidence { &prover.repairs.reversed() } else { prover.repairs };
    let (mut reasons, mut harmful, mut curable, mut chosen) = (Vec::new(), Vec::new(), None, None);
    let (others, of_ids): (Vec<_>, Vec<_>) = repairs.kinds.iter().partition(|kind| **kind == RepairKind::LowPorts);
    let only = |kind: Option<RepairKind>| Some(Vec::from_iter(kind.into_iter().chain(others.iter().copied())));
    let repairs_a_pod = |judged: &Judged<'_>| judged.pods.iter().any(|pod| !pod.repairs.is_empty());
    let works = |cured: Judged<'_>, prover: &Prover<'_, '_>| {
        cured.verdict == Verdict::Admitted && !running::is_harmed(&cured, prover)
    };
    // What `fix` writes must not depend on whether a registry answers.
    let lacks_evidence = repairs.follows_evidence && !prover.hints.with_unread_image.is_empty();
    let mut needy = Vec::new();
    for kind in of_ids.into_iter().filter(|_| !lacks_evidence) {
        prover.hints.repairs = only(Some(kind));
        let Some(mut repaired) = prover.judge(&prover.hints)?.filter(repairs_a_pod) else {
            continue;
        };
        if !running::is_harmed(&repaired, prover) {
            chosen = Some(kind);
            break;
        }
        harmful.push(kind);
        if kind == RepairKind::DropIds {
            (needy, reasons) = running::against_dropping(&repaired, prover);
        }
        add_findings(&mut repaired, prover);
        // Whoever lists the user namespace gets it, with a warning.
        let is_asked_for = kind == RepairKind::UserNamespace && !repairs.follows_evidence;
        if is_asked_for || with_every_repair(&repaired, prover).is_some_and(|cured| works(cured, prover)) {
            curable.get_or_insert(kind);
        }
    }
    let chosen = chosen.or(curable);
    if chosen == Some(RepairKind::DropIds) {
        reasons.clear();
    } else {
        prover.hints.need_own_uid.extend(needy);
    }
    prover.hints.repairs = only(chosen);
    if let Some(again) = prover.judge(&prover.hints)? {
        *judged = again;
    }
    if judged.verdict != Verdict::Admitted {
        running::grant_escalation(judged, prover);
    }
    harmful.retain(|kind| Some(*kind) != chosen);
    put_last(judged, |cure| match cure.of_admission() {
        Some(engine::Cure::Remove { .. }) => harmful.contains(&RepairKind::DropIds),
        Some(engine::Cure::UserNamespace { .. }) => harmful.contains(&RepairKind::UserNamespace),
        _ => false,
    });
    if chosen.is_none() {
        // `fix` prints only the errors that it leaves, so they must say why.
        let findings =
            judged.reports.iter_mut().filter(|_| !reasons.is_empty()).flat_map(|report| &mut report.findings);
        for finding in findings.filter(|finding| finding.rule == Rule::RunAsUser) {
            finding.problem += "; an image of this pod needs its UID, as `clusterfit check` shows under image-files";
        }
    }
    Ok(reasons)
}

/// For the cures with which the pod is seen not to work.
fn put_last(judged: &mut Judged<'_>, is_meant: impl Fn(&Cure) -> bool) {
    for report in &mut judged.reports {
        let harmful = Vec::from_iter(report.cures.extract_if(.., |cure| is_meant(cure)));
        report.cures.extend(harmful.into_iter().map(|cure| cure.losing([Loss::NeedOfImage]).repair_if(false)));
    }
}
