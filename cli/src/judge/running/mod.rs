//! Whether an admitted pod will also run.

mod caveats;
pub mod cures;
mod edits;
mod evidence;
pub mod fit;
mod groups;
mod host_paths;
mod image_reports;
mod key_modes;
mod old_data;
mod ports;
pub mod process;

mod review;
mod roots_work;
mod subject;
mod unknown;
mod unmapped;

use clusterfit_policy::message::data_at_stake;
use clusterfit_policy::{self as engine, Edit, Outcome, Rule};

pub use self::caveats::Caveats;
pub(crate) use self::evidence::{against_dropping, grant_escalation, is_harmed, learn_from_images, read_images};
use self::image_reports::ImageReports;
pub use self::key_modes::written_modes;
use self::review::Review;
pub use self::subject::{Stages, Subject};
use super::prover::Prover;
use crate::model::{Admission, Cure, Judged, Options, Report, Verdict};
use crate::text::tree::last_name;

/// What `fix` should say about an object that it repairs: whether the repair was checked
/// against the images, and whether the repaired manifest still starts on plain Kubernetes.
pub fn repair_caveats(object: &Judged<'_>, options: &Options) -> Caveats {
    let mut caveats = Caveats::default();
    stages(object).for_each(|stages| caveats.add_images(&stages.subjects(options)));
    caveats.add_storage(object);
    let keeps_a_uid = stages(object).any(|stages| stages.repaired.host_users != stages.written.host_users);
    let findings = object.reports.iter().filter_map(|report| report.findings.first());
    let mut needs = findings.filter(|finding| finding.rule == Rule::ImageFiles);
    caveats.notes.extend(keeps_a_uid.then(|| match needs.next() {
        Some(finding) => format!("The UID stays, in a user namespace. The image {}.", finding.problem),
        None => "The IDs stay, in a user namespace, which OpenShift has from 4.20.".to_owned(),
    }));
    let made = object.reports.iter().filter_map(|report| report.cures.iter().find(|cure| cure.is_repair));
    caveats.losses.extend(made.flat_map(|cure| &cure.losses).cloned());
    caveats
}

/// Why `fix` has left the IDs that the object is refused for, if data is the reason.
pub fn why_ids_stay(object: &Judged<'_>) -> Option<String> {
    let refusals = object.reports.iter().filter(|report| report.outcome == Outcome::Refused);
    let is_an_id = |rule| matches!(rule, Rule::RunAsUser | Rule::RunAsGroup | Rule::FsGroup | Rule::SupplementalGroups);
    refusals.flat_map(|report| &report.findings).find(|finding| is_an_id(finding.rule))?;
    let mut refused = object.pods.iter().filter(|pod| pod.admission == Admission::Refused);
    let (name, reason) =
        (object.manifest.identity.describe(), data_at_stake(refused.find_map(|pod| pod.storage.data())?));
    Some(format!("{name} keeps its IDs, because {reason}. `clusterfit grant` prints what allows them."))
}

/// Whether one of the object's images works less well as it is admitted than under its own UID.
pub fn misses_its_uid(object: &Judged<'_>, options: &Options) -> bool {
    stages(object).any(|stages| stages.subjects(options).iter().any(Subject::misses_its_uid))
}

/// The engine has judged the fields that it reads. A pod with a mistake in another is for schema checkers.
fn stages(object: &Judged<'_>) -> impl Iterator<Item = Stages> {
    object.pods.iter().flat_map(Stages::of)
}

pub(crate) fn review(object: &mut Judged<'_>, prover: &Prover<'_, '_>) {
    let (mut reports, mut caveats, mut further_cures) = (Vec::new(), Caveats::default(), Vec::new());
    let mut of_removal = Caveats::default();
    let is_stopped = object.reports.iter().flat_map(|report| &report.findings).any(|it| it.rule == Rule::WontStart);
    Review::each(object, prover, |review| {
        reports.extend(ImageReports::all(review).flat_map(|image| image.as_admitted()));
        reports.extend([roots_work::check, key_modes::check].iter().flat_map(|check| check(review)));
        let checks = [unknown::check, ports::check, groups::check, old_data::check, host_paths::check];
        reports.extend(checks.iter().filter_map(|check| check(review)));
        further_cures.extend(is_stopped.then(|| unmapped::cures(review)).flatten());
        caveats.add_images(&review.subjects);
        of_removal.add_untried_removal(&review.subjects);
    });
    if prover.admitter.options.images.has_sources() {
        reports.extend(unknown::malformed_pods(object));
    }
    for (path, cures) in further_cures {
        let report = object
            .reports
            .iter_mut()
            .find(|report| report.findings.iter().any(|it| it.rule == Rule::WontStart && it.path == path));
        if let Some(report) = report {
            report.cures.splice(..0, cures);
            report.cures.sort_by_key(Cure::risks_data);
        }
    }
    caveats.add_storage(object);
    if object.verdict == Verdict::Repairable
        && let Some(refusal) = object.reports.iter_mut().find(|report| report.outcome == Outcome::Refused)
    {
        refusal.notes.extend(caveats.notes);
        refusal.cures.first_mut().into_iter().for_each(|repair| repair.losses.append(&mut caveats.losses));
    }
    let removes_uid = |cure: &&mut Cure| {
        let is_uid = |edit: &Edit| last_name(&edit.path) == "runAsUser";
        matches!(cure.of_admission(), Some(removal @ engine::Cure::Remove { .. }) if removal.edits().iter().any(is_uid))
    };
    let repairs_made = usize::from(object.verdict == Verdict::Repairable);
    for cure in
        object.reports.iter_mut().flat_map(|report| report.cures.iter_mut().skip(repairs_made)).filter(removes_uid)
    {
        cure.losses.extend(of_removal.losses.iter().cloned());
    }
    reports.into_iter().for_each(|report| add_new(object, report));
}

/// Leaves out what has been said about the same field already.
fn add_new(object: &mut Judged<'_>, mut report: Report) {
    let earlier = || object.reports.iter().flat_map(|report| &report.findings);
    report.findings.retain(|new| !earlier().any(|old| (old.rule, &old.path) == (new.rule, &new.path)));
    if !report.findings.is_empty() {
        object.add(report);
    }
}
