//! Whether an admitted pod will also run.

mod caveats;
pub mod cures;
pub mod fit;
mod groups;
mod host_paths;
mod image_reports;
mod ports;
pub mod process;

mod review;
mod subject;
mod unknown;

use std::collections::BTreeSet;

use anyhow::Result;
use clusterfit_policy::message::data_at_stake;
use clusterfit_policy::{Outcome, Rule};

pub use self::caveats::Caveats;
pub use self::cures::UidCure;
use self::image_reports::ImageReports;

use self::review::Review;
pub use self::subject::{Stages, Subject};
use super::prover::Prover;
use crate::model::{Admission, InPod, Judged, JudgedObjects, Options, Report, Verdict};

/// Reads them all at once, and so in parallel.
pub(crate) fn read_images(judged: &JudgedObjects<'_>, options: &Options) -> Result<()> {
    if !options.images.has_sources() {
        return Ok(());
    }
    let references: BTreeSet<String> = judged.iter().flat_map(|(_, object)| image_references(object)).collect();
    options.images.read_all(references.iter().map(String::as_str))
}

/// What `fix` should say about an object that it repairs: whether the repair was checked
/// against the images, and whether the repaired manifest still starts on plain Kubernetes.
pub fn repair_caveats(object: &Judged<'_>, options: &Options) -> Caveats {
    let mut caveats = Caveats::default();
    stages(object).for_each(|stages| caveats.add_images(&stages.subjects(options)));
    caveats.add_storage(object);
    let keeps_a_uid = stages(object).any(|stages| stages.repaired.host_users != stages.written.host_users);
    let findings = object.reports.iter().filter_map(|report| report.findings.first());
    let needs = findings.filter(|finding| keeps_a_uid && finding.rule == Rule::ImageFiles);
    caveats
        .notes
        .extend(needs.map(|finding| format!("The UID stays, in a user namespace. The image {}.", finding.problem)));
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

fn image_references(object: &Judged<'_>) -> Vec<String> {
    let specs: Vec<_> = object.pods.iter().filter_map(|pod| pod.written().ok()?.spec).collect();
    specs.iter().flat_map(InPod::all).map(|container| container.image().to_owned()).collect()
}

pub(crate) fn review<'m>(object: &mut Judged<'m>, prover: &mut Prover<'_, 'm>) -> Result<()> {
    let options = prover.admitter.options;
    let mut reports = Vec::new();
    if options.images.has_sources() {
        reports = learn_from_images(object, prover)?;
    }
    if object.verdict == Verdict::Refused && !reports.is_empty() {
        // `fix` prints only the errors that it leaves, so they must say why.
        let findings = object.reports.iter_mut().flat_map(|report| &mut report.findings);
        for finding in findings.filter(|finding| finding.rule == Rule::RunAsUser) {
            finding.problem += "; an image of this pod needs its UID, as `clusterfit check` shows under image-files";
        }
    }
    let mut caveats = Caveats::default();
    Review::each(object, prover, |review| {
        reports.extend(ImageReports::all(review).flat_map(|image| image.as_admitted()));
        let checks = [unknown::check, ports::check, groups::check, host_paths::check];
        reports.extend(checks.iter().filter_map(|check| check(review)));
        caveats.add_images(&review.subjects);
    });
    if options.images.has_sources() {
        reports.extend(unknown::malformed_pods(object));
    }
    caveats.add_storage(object);
    if object.verdict == Verdict::Repairable
        && let Some(refusal) = object.reports.iter_mut().find(|report| report.outcome == Outcome::Refused)
    {
        refusal.notes.extend(caveats.notes);
        refusal.cures.first_mut().into_iter().for_each(|repair| repair.losses.append(&mut caveats.losses));
    }
    reports.into_iter().for_each(|report| add_new(object, report));
    Ok(())
}

/// Judges the object again with its images' users, and once more if a repair would drop a UID that an image needs.
/// Returns the reports that say why such a UID stays.
fn learn_from_images<'m>(object: &mut Judged<'m>, prover: &mut Prover<'_, 'm>) -> Result<Vec<Report>> {
    let (options, hints) = (prover.admitter.options, &mut prover.hints);
    let user = |name: String| options.images.image(&name).map(|image| (name, image.user_for_kubelet()));
    hints.image_users = image_references(object).into_iter().filter_map(user).collect();
    let with_unread_image = object.pods.iter().filter(|pod| unknown::has_unread_image(pod, options));
    hints.with_unread_image = with_unread_image.map(|pod| pod.spec.clone()).collect();
    let mut reasons = Vec::new();
    let mut has_learnt = !hints.image_users.is_empty() || !hints.with_unread_image.is_empty();
    while has_learnt && let Some(judged) = prover.judge(&prover.hints)? {
        *object = judged;
        let mut needy = BTreeSet::new();
        Review::each(object, prover, |review| {
            reasons.extend(ImageReports::all(review).filter_map(|image| image.against_dropping_the_uid()));
            let harmed = review.subjects.iter().filter(|it| it.dropped_uid().is_some() && it.misses_its_uid());
            needy.extend(harmed.map(|subject| subject.written.image().to_owned()));
        });
        needy.retain(|name| !prover.hints.need_own_uid.contains(name));
        has_learnt = !needy.is_empty();
        prover.hints.need_own_uid.extend(needy);
    }
    Ok(reasons)
}

/// Leaves out what has been said about the same field already.
fn add_new(object: &mut Judged<'_>, mut report: Report) {
    let earlier = || object.reports.iter().flat_map(|report| &report.findings);
    report.findings.retain(|new| !earlier().any(|old| (old.rule, &old.path) == (new.rule, &new.path)));
    if !report.findings.is_empty() {
        object.add(report);
    }
}
