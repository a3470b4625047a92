//! What to know before a repair that removes a UID is accepted.

use std::collections::BTreeSet;

use clusterfit_policy::text::{Shown, list};

use super::subject::Subject;

pub(super) fn of(subjects: &[Subject<'_>]) -> Vec<String> {
    let images = |is_meant: fn(&Subject<'_>) -> bool| {
        let changed = subjects.iter().filter(|subject| subject.dropped_uid().is_some() && is_meant(subject));
        let names: BTreeSet<&str> =
            changed.map(|subject| subject.written.image()).filter(|name| !name.is_empty()).collect();
        (!names.is_empty()).then(|| list(names.into_iter().map(Shown)))
    };
    let unchecked = images(|_| true).map(|images| {
        format!("Removing the UID was not checked against the files of {images}; --pull or --image reads them.")
    });
    let elsewhere = images(|subject| subject.repaired.must_not_be_root()).map(|images| {
        format!(
            "The repair leaves runAsNonRoot with no UID, so plain Kubernetes will start the same manifest \
             only if the USER of {images} is a number other than 0."
        )
    });
    unchecked.into_iter().chain(elsewhere).collect()
}
