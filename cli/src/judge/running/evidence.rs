//! What an object's images show, for the engine and for the choice of a repair.

use std::collections::BTreeSet;

use anyhow::Result;
use clusterfit_policy::Outcome;

use super::image_reports::ImageReports;
use super::review::Review;
use super::unknown::has_unread_image;
use crate::judge::prover::Prover;
use crate::model::{Cure, InPod, Judged, JudgedObjects, Options, Report};

fn references(object: &Judged<'_>) -> Vec<String> {
    let specs: Vec<_> = object.pods.iter().filter_map(|pod| pod.written().ok()?.spec).collect();
    specs.iter().flat_map(InPod::all).map(|container| container.image().to_owned()).collect()
}

/// Reads them all at once, and so in parallel.
pub(crate) fn read_images(judged: &JudgedObjects<'_>, options: &Options) -> Result<()> {
    if !options.images.has_sources() {
        return Ok(());
    }
    let references: BTreeSet<String> = judged.iter().flat_map(|(_, object)| references(object)).collect();
    options.images.read_all(references.iter().map(String::as_str))
}

/// Puts into the hints what holds under any repair. Returns whether each container that names a UID has its image read.
pub(crate) fn learn_from_images(object: &Judged<'_>, prover: &mut Prover<'_, '_>) -> bool {
    let (options, mut needy, mut has_all) = (prover.admitter.options, Vec::new(), true);
    Review::each(object, prover, |review| {
        let (named, unnamed): (Vec<_>, Vec<_>) =
            review.subjects.iter().partition(|it| it.written.run_as_user().is_some());
        has_all &= named.iter().all(|subject| subject.fit.is_some());
        // A grant has to leave such a container its image's user.
        let refused = unnamed.into_iter().filter(|subject| subject.admitted.is_none());
        let harmed =
            refused.filter(|subject| subject.restricted_fit(review.platform).is_some_and(|fit| fit.misses_its_uid()));
        needy.extend(harmed.map(|subject| subject.written.image().to_owned()));
    });
    let user = |name: String| options.images.image(&name).map(|image| (name, image.user_for_kubelet()));
    let with_unread_image = object.pods.iter().filter(|pod| has_unread_image(pod, options));
    prover.hints.image_users = references(object).into_iter().filter_map(user).collect();
    prover.hints.with_unread_image = with_unread_image.map(|pod| pod.spec.clone()).collect();
    prover.hints.need_own_uid = needy;
    has_all
}

/// Whether a container whose UID the repairs decide on is seen to work less well with them.
pub(crate) fn is_harmed(object: &Judged<'_>, prover: &Prover<'_, '_>) -> bool {
    let mut is_harmed = false;
    Review::each(object, prover, |review| {
        let mut decided =
            review.subjects.iter().filter(|it| it.written.run_as_user().or(it.repaired.run_as_user()).is_some());
        is_harmed |= decided.any(|subject| subject.fit.as_ref().is_some_and(|fit| fit.is_harmed()));
    });
    is_harmed
}

/// The images that need a UID which the repairs remove, and the reports that say why.
pub(crate) fn against_dropping(object: &Judged<'_>, prover: &Prover<'_, '_>) -> (Vec<String>, Vec<Report>) {
    let (mut needy, mut reasons) = (Vec::new(), Vec::new());
    Review::each(object, prover, |review| {
        reasons.extend(ImageReports::all(review).filter_map(|image| image.against_dropping_the_uid()));
        let harmed = review.subjects.iter().filter(|it| it.dropped_uid().is_some() && it.misses_its_uid());
        needy.extend(harmed.map(|subject| subject.written.image().to_owned()));
    });
    (needy, reasons)
}

/// Gives a refused pod the grants that it would get if it asked for the escalation that its images need.
pub(crate) fn grant_escalation(object: &mut Judged<'_>, prover: &Prover<'_, '_>) {
    let mut edits = Vec::new();
    Review::each(object, prover, |review| {
        let needy =
            review.subjects.iter().filter(|it| it.restricted_fit(review.platform).is_some_and(|fit| fit.escalates));
        edits.extend(needy.flat_map(|subject| subject.allowing_escalation().edits));
    });
    // A grant is for the pod as it is written.
    let repairs = std::mem::take(&mut object.repairs);
    let asking = (!edits.is_empty()).then(|| prover.with(object, &edits)).flatten();
    object.repairs = repairs;
    let Some(asking) = asking else { return };
    let is_refusal = |report: &Report| report.outcome == Outcome::Refused;
    for (report, asking) in
        object.reports.iter_mut().filter(|it| is_refusal(it)).zip(asking.reports.into_iter().filter(is_refusal))
    {
        let Some(at) = report.cures.iter().position(Cure::needs_admin) else { continue };
        report.cures.retain(|cure| !cure.needs_admin());
        report.cures.splice(at..at, asking.cures.into_iter().filter(Cure::needs_no_edit));
        report.notes.push("Its image runs a program that gains privileges, so a grant has to allow that.".to_owned());
    }
}
