//! Whether an admitted pod will also run.

mod caveats;
pub(crate) mod container;
mod groups;
mod host_paths;
mod ports;
mod review;
pub(crate) mod subject;

use anyhow::Result;
use clusterfit_policy::decision::{Outcome, Report};
use clusterfit_policy::json::{Change, Edit, Keys, Reader, splice};
use rayon::prelude::*;

use self::review::Review;
use self::subject::Stages;
use crate::engine::Hints;
use crate::judged::{Judged, JudgedObjects, Verdict};
use crate::options::Options;
use crate::pod::{Admission, Pod};

/// Judges the object at a position again, with what has been learnt about its images.
pub(crate) type Rejudge<'r, 'm> = &'r (dyn Fn(usize, &Hints) -> Result<Option<Judged<'m>>> + Sync);

pub(crate) fn review<'m>(judged: &mut JudgedObjects<'m>, options: &Options, rejudge: Rejudge<'_, 'm>) -> Result<()> {
    judged.par_iter_mut().for_each(|(position, object)| {
        let rejudge = |hints: &Hints| rejudge(*position, hints);
        let mut reports = Vec::new();
        let mut notes = Vec::new();
        for pod in &object.pods {
            // The engine has judged the fields that it reads. A mistake in another is for schema checkers to find.
            let Ok(stages) = Stages::of(pod) else { continue };
            let review = Review {
                name: object.manifest.identity.describe(),
                subjects: stages.subjects(),
                platform: options.platform,
                admits: &|edits| admits(pod, edits, &Hints::default(), &rejudge),
            };
            reports.extend([ports::check, groups::check, host_paths::check].iter().filter_map(|check| check(&review)));
            notes.extend(caveats::of(&review.subjects));
        }
        let is_repairable = object.verdict == Verdict::Repairable;
        if let Some(refusal) = object.reports.iter_mut().find(|report| report.outcome == Outcome::Refused) {
            refusal.notes.extend(notes.into_iter().filter(|_| is_repairable));
        }
        reports.into_iter().for_each(|report| add_new(object, report));
    });
    Ok(())
}

/// What `fix` should say about an object that it repairs, as whole sentences: whether the repair was checked
/// against the images, and whether the repaired manifest still starts on plain Kubernetes.
pub fn repair_caveats(object: &Judged<'_>, _: &Options) -> Vec<String> {
    object.pods.iter().flat_map(Stages::of).flat_map(|stages| caveats::of(&stages.subjects())).collect()
}

/// Leaves out what the engine has said about the same field already.
fn add_new(object: &mut Judged<'_>, mut report: Report) {
    let earlier = || object.reports.iter().flat_map(|report| &report.findings);
    report.findings.retain(|new| !earlier().any(|old| (old.rule, &old.path) == (new.rule, &new.path)));
    if !report.findings.is_empty() {
        object.add(report);
    }
}

/// Whether the pod, with its repairs and these edits, is admitted without losing a further field.
fn admits<'m>(
    pod: &Pod,
    edits: &[Edit],
    hints: &Hints,
    rejudge: &dyn Fn(&Hints) -> Result<Option<Judged<'m>>>,
) -> bool {
    let mut edited = String::new();
    let spliced = Reader::document(&pod.object, Keys::SkipUnknown)
        .and_then(|object| splice(object, pod.repairs.iter().chain(edits), &mut edited));
    let again = spliced.ok().and_then(|()| rejudge(&Hints { stand_in: Some(edited.into()), ..hints.clone() }).ok()?);
    again.iter().flat_map(|object| &object.pods).any(|edited| {
        let loses_a_field = edited.repairs.iter().any(|edit| edit.change == Change::Remove);
        edited.spec == pod.spec && !matches!(edited.admission, Admission::Refused) && !loses_a_field
    })
}
