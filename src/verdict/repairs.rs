//! What a repair takes out, and what can stand against it.

use crate::json::{Path, Value};
use crate::model::hazard::Hazard;
use crate::model::pod::Scope;
use crate::model::repair_record::{Entry, Verb};
use crate::model::rule::Rule;
use crate::text::Shown;

/// A value that a repair takes out, so that the profile assigns its own.
pub(crate) struct RemovedValue {
    pub rule: Rule,
    pub path: Path,
    pub value: Value,
}

impl RemovedValue {
    pub fn entry(&self) -> Entry {
        let value = match &self.value {
            Value::Text(text) => Shown(text).to_string(),
            other => other.to_string(),
        };
        Entry { verb: Verb::Removed, subject: self.path.to_string(), value }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum IdField {
    User(Scope),
    FsGroup,
}

/// None stands for a field that is not set.
#[derive(Clone)]
pub(crate) struct IdChange {
    pub rule: Rule,
    pub path: Path,
    pub old: Option<i64>,
    pub new: Option<i64>,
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
