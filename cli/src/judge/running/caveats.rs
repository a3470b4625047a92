//! What to know before a repair that removes a UID is accepted.

use std::collections::BTreeSet;

use clusterfit_policy::ImageUser;
use clusterfit_policy::json::Change;
use clusterfit_policy::text::{Shown, list};

use super::subject::Subject;
use crate::model::{Judged, Loss, Storage};

#[derive(Default)]
pub struct Caveats {
    /// What has been checked, as sentences.
    pub notes: Vec<String>,
    pub losses: Vec<Loss>,
}

impl Caveats {
    /// What the object's volumes mean for a repair that removes IDs.
    pub(super) fn add_storage(&mut self, object: &Judged<'_>) {
        let changed = || object.pods.iter().filter(|pod| pod.repairs.iter().any(|edit| edit.change == Change::Remove));
        if changed().any(|pod| pod.storage == Storage::New) {
            self.losses.push(Loss::DataOfEarlierInstall);
        } else if changed().any(|pod| pod.storage == Storage::SeenNew) {
            self.notes.push("The cluster has none of its claims yet, so they are taken to start empty.".into());
        } else if changed().any(|pod| pod.storage == Storage::OfAssignedIds) {
            self.notes.push("The installed workload names no IDs, so its data belongs to the assigned ones.".into());
        }
    }

    /// What holds for any image that was not read names none, so that a report says it once.
    pub(super) fn add_images(&mut self, subjects: &[Subject<'_>]) {
        self.add_images_of(subjects, |subject| subject.dropped_uid().is_some());
    }

    /// For removing the UIDs, where that is not the repair and so has not been looked into.
    pub(super) fn add_untried_removal(&mut self, subjects: &[Subject<'_>]) {
        self.add_images_of(subjects, |subject| subject.written.run_as_user().is_some() && subject.fit.is_none());
        self.losses
            .extend(subjects.first().filter(|it| *it.storage == Storage::New).map(|_| Loss::DataOfEarlierInstall));
    }

    fn add_images_of(&mut self, subjects: &[Subject<'_>], loses_uid: fn(&Subject<'_>) -> bool) {
        let changed = || subjects.iter().filter(|subject| loses_uid(subject));
        let images = |is_meant: &dyn Fn(&Subject<'_>) -> bool| {
            let names =
                BTreeSet::from_iter(changed().filter(|it| is_meant(it)).map(|it| it.written.image().to_owned()));
            (!names.is_empty()).then(|| Vec::from_iter(names))
        };
        let loses_nothing = |subject: &Subject<'_>, was_root: bool| {
            subject.fit.as_ref().is_some_and(|fit| !fit.misses_its_uid() && fit.was_root() == was_root)
        };
        let extent = if changed().all(|subject| *subject.storage == Storage::Passing) { "" } else { " to them" };
        self.notes.extend(images(&|subject| loses_nothing(subject, false)).map(|images| {
            let images = list(images.iter().map(|name| Shown(name)));
            format!("Removing the UID was checked against the files of {images}: no access{extent} is lost.")
        }));

        let is_unverifiable = |subject: &Subject<'_>| {
            subject.image.as_ref().is_some_and(|image| !matches!(image.user_for_kubelet(), ImageUser::Uid(1..)))
        };
        let may_be_unverifiable =
            |subject: &Subject<'_>| subject.repaired.must_not_be_root() && subject.image.is_none();
        let losses = [
            images(&|subject| loses_nothing(subject, true)).map(Loss::UnseenNeedsOfRoot),
            changed().any(|subject| subject.fit.is_none()).then_some(Loss::UnreadImageFiles),
            images(&|subject| subject.repaired.must_not_be_root() && is_unverifiable(subject))
                .map(Loss::PlainKubernetes),
            changed().any(may_be_unverifiable).then_some(Loss::PlainKubernetes(Vec::new())),
        ];
        self.losses.extend(losses.into_iter().flatten());
    }
}
