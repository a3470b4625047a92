//! Judges a pod again with a cure applied.

use anyhow::Result;
use clusterfit_policy::json::{Change, Edit, Keys, Reader, splice};

use crate::judge::engine::Hints;
use crate::model::{Admission, Judged, Pod};

/// Judges one object again.
pub(crate) type Again<'a, 'm> = &'a dyn Fn(&Hints) -> Result<Option<Judged<'m>>>;

/// The pod with its repairs and then these edits. None if it is refused, or would lose a further field.
pub(crate) fn admitted_with(pod: &Pod, edits: &[Edit], hints: &Hints, again: Again<'_, '_>) -> Option<Pod> {
    let spliced = |json: &str, edits: &[Edit]| {
        let mut edited = String::new();
        splice(Reader::document(json, Keys::SkipUnknown).ok()?, edits, &mut edited).ok().map(|()| edited)
    };
    let edited = spliced(&spliced(&pod.object, &pod.repairs)?, edits)?;
    let judged = again(&Hints { stand_in: Some(edited.into()), ..hints.clone() }).ok()??;
    judged.pods.into_iter().find(|edited| {
        let loses_a_field = edited.repairs.iter().any(|edit| edit.change == Change::Remove);
        edited.spec == pod.spec && !matches!(edited.admission, Admission::Refused) && !loses_a_field
    })
}
