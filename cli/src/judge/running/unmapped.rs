//! The cures for a pod that has a user namespace, and gets an assigned UID which that does not map.

use clusterfit_policy::Path;

use super::review::Review;
use crate::model::{Cure, Loss, Step, User};

/// With the path of the finding that they are for.
pub(super) fn cures(review: &Review<'_>) -> Option<(Path, Vec<Cure>)> {
    let (prover, first) =
        (review.prover, review.subjects.first().filter(|it| it.written.pod.host_users == Some(false))?);
    let assigned = || review.subjects.iter().filter(|subject| subject.is_uid_assigned());
    let keeping =
        assigned().map(|subject| subject.keeping_in_user_namespace(subject.fit.as_ref()?.before.as_ref()?.uid));
    let keeping = keeping.collect::<Option<Vec<_>>>().and_then(|cures| cures.into_iter().reduce(Cure::and));
    let pinning = Cure::editing(Step::RunAs(User::AssignedInUserNamespace), [prover.pod.pinning("restricted-v3")]);
    let pinning = pinning.losing(assigned().any(|subject| subject.fit.is_none()).then_some(Loss::UnreadImageUser));
    let proven = keeping.into_iter().chain([pinning]).filter_map(|cure| prover.proven(cure));
    Some((first.pod_path().key("hostUsers"), proven.map(|cure| prover.as_repair(cure)).collect()))
}
