//! The UIDs that the containers of an admitted pod run as.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use serde::Serialize;

use crate::model::{Confinement, InPod, Pod};

/// OpenShift takes every namespace's range from here upwards.
pub(super) const FIRST_ALLOCATED_ID: i64 = 1_000_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(tag = "from", content = "uid", rename_all = "kebab-case")]
pub(super) enum Uid {
    Manifest(i64),
    Scc(i64),
    /// The first of the namespace's range, which is not known.
    NamespaceRange,
    Image,
}

impl Display for Uid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Manifest(0) => f.write_str("0 (root)"),
            Self::Manifest(uid) => write!(f, "{uid}"),
            Self::Scc(uid) => write!(f, "{uid} (assigned)"),
            Self::NamespaceRange => f.write_str("assigned"),
            Self::Image => f.write_str("the image's"),
        }
    }
}

/// Whether an ID that the profile has filled in only stands for one from a range that is not known.
pub(super) fn is_example(id: i64, choice: &Confinement) -> bool {
    !choice.is_range_known && id >= FIRST_ALLOCATED_ID
}

/// Empty if the pod is refused.
pub(super) fn uids(pod: &Pod) -> BTreeSet<Uid> {
    let (Ok(Some(admitted)), Ok(repaired)) = (pod.admitted(), pod.repaired()) else { return BTreeSet::new() };
    let uid = |pair| match pair {
        (Some(uid), _) => Uid::Manifest(uid),
        (None, Some(uid)) if pod.choice().is_some_and(|choice| is_example(uid, choice)) => Uid::NamespaceRange,
        (None, Some(uid)) => Uid::Scc(uid),
        (None, None) => Uid::Image,
    };
    let [written, given] = [repaired, admitted].map(|template| template.spec.unwrap_or_default());
    InPod::all(&written).map(InPod::run_as_user).zip(InPod::all(&given).map(InPod::run_as_user)).map(uid).collect()
}
