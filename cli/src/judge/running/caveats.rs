//! What to know before a repair that removes a UID is accepted.
//!
//! What holds for any image that was not read names none, so that a report says it once.

use std::collections::BTreeSet;

use clusterfit_policy::ImageUser;
use clusterfit_policy::json::Change;
use clusterfit_policy::text::{Shown, list};

use super::subject::Subject;
use crate::model::{Judged, Storage};

pub(crate) const FIRST_INSTALL: &str = "Removing the IDs holds for a first install, whose claims start empty. Data that \
                                        they hold already needs its IDs; --live or --cluster shows which claims exist.";

/// What the object's volumes mean for a repair that removes IDs.
pub(super) fn of_storage(object: &Judged<'_>) -> Option<String> {
    let changed = object.pods.iter().filter(|pod| pod.repairs.iter().any(|edit| edit.change == Change::Remove));
    let mut caveats = changed.filter_map(|pod| match pod.storage {
        Storage::New => Some(FIRST_INSTALL),
        Storage::OfAssignedIds => {
            Some("The installed workload names no IDs, so its data belongs to the assigned ones.")
        }
        Storage::Passing | Storage::MayHoldData(_) => None,
    });
    caveats.next().map(str::to_owned)
}

pub(super) fn of(subjects: &[Subject<'_>]) -> Vec<String> {
    let changed = || subjects.iter().filter(|subject| subject.dropped_uid().is_some());
    let images = |is_meant: &dyn Fn(&Subject<'_>) -> bool| {
        let names = BTreeSet::from_iter(changed().filter(|it| is_meant(it)).map(|it| it.written.image()));
        (!names.is_empty()).then(|| list(names.into_iter().map(Shown)))
    };
    let loses_nothing = |subject: &Subject<'_>, was_root: bool| {
        subject.fit.as_ref().is_some_and(|fit| !fit.misses_its_uid() && fit.was_root() == was_root)
    };
    let extent = if changed().all(|subject| *subject.storage == Storage::Passing) { "" } else { " to them" };
    let checked = images(&|subject| loses_nothing(subject, false)).map(|images| {
        format!("Removing the UID was checked against the files of {images}: no access{extent} is lost.")
    });
    let of_root = images(&|subject| loses_nothing(subject, true)).map(|images| {
        format!("The files of {images} show no need of root, but cannot show every need; `clusterfit try` starts it.")
    });
    let unchecked = changed()
        .any(|subject| subject.fit.is_none())
        .then(|| "Removing the UID was not checked against the image's files; --pull or --image reads them.".into());

    let leaves = "The repair leaves runAsNonRoot with no UID, so plain Kubernetes will";
    let is_unverifiable = |subject: &Subject<'_>| {
        subject.image.as_ref().is_some_and(|image| !matches!(image.user_for_kubelet(), ImageUser::Uid(1..)))
    };
    let certain = images(&|subject| subject.repaired.must_not_be_root() && is_unverifiable(subject))
        .map(|images| format!("{leaves} not start the same manifest: the USER of {images} is root or a name."));
    let possible = changed()
        .any(|subject| subject.repaired.must_not_be_root() && subject.image.is_none())
        .then(|| format!("{leaves} start the same manifest only if the image's USER is a number other than 0."));
    [checked, of_root, unchecked, certain, possible].into_iter().flatten().collect()
}
