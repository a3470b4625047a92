//! Judges a pod again with a cure applied.

use anyhow::Result;
use clusterfit_policy::json::{Change, Edit, Keys, Reader, splice};

use crate::engine::Hints;
use crate::judged::Judged;
use crate::pod::{Admission, Pod};

/// Judges one object again.
pub(super) type Again<'a, 'm> = &'a dyn Fn(&Hints) -> Result<Option<Judged<'m>>>;

/// Whether the pod, with its repairs and these edits, is admitted without losing a further field.
pub(super) fn admits(pod: &Pod, edits: &[Edit], hints: &Hints, again: Again<'_, '_>) -> bool {
    let mut edited = String::new();
    let spliced = Reader::document(&pod.object, Keys::SkipUnknown)
        .and_then(|object| splice(object, pod.repairs.iter().chain(edits), &mut edited));
    let judged = spliced.ok().and_then(|()| again(&Hints { stand_in: Some(edited.into()), ..hints.clone() }).ok()?);
    judged.iter().flat_map(|object| &object.pods).any(|edited| {
        let loses_a_field = edited.repairs.iter().any(|edit| edit.change == Change::Remove);
        edited.spec == pod.spec && !matches!(edited.admission, Admission::Refused) && !loses_a_field
    })
}
