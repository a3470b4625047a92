//! The images that were to be read, and could not be.

use clusterfit_policy::text::Shown;
use clusterfit_policy::{Finding, Outcome, Rule};

use super::review::Review;
use super::subject::Subject;
use crate::model::{InPod, Judged, Options, Pod, Report};

/// The images of a malformed pod are not even known by name.
pub(super) fn has_unread_image(pod: &Pod, options: &Options) -> bool {
    let is_unread = |container: InPod<'_>| matches!(options.images.reading(container.image()), Some(Err(_)));
    pod.written().map_or(true, |template| template.spec.iter().flat_map(InPod::all).any(is_unread))
}

pub(super) fn check(review: &Review<'_>) -> Option<Report> {
    let finding = |subject: &Subject<'_>| {
        let (image, reason) = (Shown(subject.written.image()), subject.why_unread.as_ref()?);
        let problem = format!("is {image}, which could not be read: {reason}");
        Some(Finding::new(Rule::LookupFailed, subject.path.clone().key("image"), problem))
    };
    let findings = review.subjects.iter().filter_map(finding).collect();
    review.report(Outcome::Unanswered, "was judged without knowing its image", findings)
}

pub(super) fn malformed_pods(object: &Judged<'_>) -> impl Iterator<Item = Report> {
    object.pods.iter().filter_map(|pod| {
        let problem =
            format!("has a field of the wrong type: {}", Shown(&pod.written().err()?.root_cause().to_string()));
        let headline = format!("{} was judged without its images", object.manifest.identity.describe());
        Some(Report::new(
            Outcome::Unanswered,
            headline,
            vec![Finding::new(Rule::LookupFailed, pod.spec.clone(), problem)],
        ))
    })
}
