//! What a repair takes out, and what can stand against it.

use crate::json::{Path, Value};
use crate::model::hazard::Hazard;
use crate::model::rule::Rule;

/// A value that a repair takes out, so that the profile assigns its own.
pub(crate) struct RemovedValue {
    pub rule: Rule,
    pub path: Path,
    pub value: Value,
}

/// Why a repair is not made.
pub(crate) enum Obstacle {
    NothingHelps,
    NotSwitchedOn,
    OptedOut,
    Root,
    DifferentUids(Vec<i64>),
    MeshProxy(String),
    ImageNeedsUid(String),
    PodWithClaim,
    ForeignId(Value),
    StoredWithClaim,
    Hazard(Hazard),
    /// The profile would fill in an `fsGroup`, beside a volume that may hold data.
    RegroupsData,
    Immutable,
    /// The pod has a user namespace, which would not map the assigned IDs.
    UnmappedIds,
    /// Not every file system can be mounted in a user namespace.
    UnknownFileSystem,
}
