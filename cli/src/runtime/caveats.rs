//! What to know before a repair that removes a UID is accepted.

use std::collections::BTreeSet;

use clusterfit_policy::pods::ImageUser;
use clusterfit_policy::text::{Shown, list};

use super::subject::Subject;

pub(super) fn of(subjects: &[Subject<'_>]) -> Vec<String> {
    let images = |is_meant: &dyn Fn(&Subject<'_>) -> bool| {
        let changed = subjects.iter().filter(|subject| subject.dropped_uid().is_some() && is_meant(subject));
        let names: BTreeSet<&str> =
            changed.map(|subject| subject.written.image()).filter(|name| !name.is_empty()).collect();
        (!names.is_empty()).then(|| list(names.into_iter().map(Shown)))
    };
    let checked = images(&|subject| subject.fit.as_ref().is_some_and(|fit| !fit.misses_its_uid()))
        .map(|images| format!("Removing the UID was checked against the files of {images}: no access is lost."));
    let unchecked = images(&|subject| subject.fit.is_none()).map(|images| {
        format!("Removing the UID was not checked against the files of {images}; --pull or --image reads them.")
    });

    let leaves = "The repair leaves runAsNonRoot with no UID, so plain Kubernetes will";
    let is_unverifiable = |subject: &Subject<'_>| {
        subject.image.as_ref().is_some_and(|image| !matches!(image.user_for_kubelet(), ImageUser::Uid(1..)))
    };
    let certain = images(&|subject| subject.repaired.must_not_be_root() && is_unverifiable(subject))
        .map(|images| format!("{leaves} not start the same manifest: the USER of {images} is root or a name."));
    let possible = images(&|subject| subject.repaired.must_not_be_root() && subject.image.is_none()).map(|images| {
        format!("{leaves} start the same manifest only if the USER of {images} is a number other than 0.")
    });
    [checked, unchecked, certain, possible].into_iter().flatten().collect()
}
