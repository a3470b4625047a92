//! The ways out of a pod's refusal, and what can stand against a repair.

use super::listed::Listed;
use crate::decision::{NewScc, SccKey};
use crate::json::{Edit, Path, Value};
use crate::model::grant::Grant;
use crate::model::hazard::Hazard;
use crate::model::rule::Rule;
use crate::model::scc::Scc;

/// A value that a repair takes out, so that the profile assigns its own.
pub(crate) struct RemovedValue {
    pub rule: Rule,
    pub path: Path,
    pub value: Value,
}

/// Each cure that names a profile has been judged under it.
pub(crate) enum Cure {
    Remove(Listed<RemovedValue>),
    /// The same removal, beside a volume that may hold data.
    RemoveDespiteData(Vec<Edit>),
    /// This init container is root only to set the owner of files.
    DropInitContainer(String),
    RestoreRange,
    ChangeOwnerOfData,
    /// Write allowed values into the refused fields.
    Comply,
    /// The same, where they hold IDs that data may belong to.
    ComplyDespiteData,
    /// The Pod lacks only defaults, which a new Pod gets.
    RecreatePod,
    /// The Pod lacks only defaults, since a container came after they were filled in.
    WriteDefaults,
    UserNamespace {
        profile: String,
        has_claim: bool,
        /// The profile fills in an `fsGroup`, beside a volume that may hold data.
        regroups_data: bool,
    },
    WidenScc {
        line: SccKey,
        value: Option<Value>,
    },
    /// Point the pod's `required-scc` at a profile that it may use.
    Pin(String),
    Unpin,
    Grant {
        first: Option<FirstStep>,
        profile: OfferedProfile,
    },
    NewScc(Box<NewScc>),
}

/// What has to change in the pod before a grant helps.
pub(crate) enum FirstStep {
    Remove(Vec<Path>),
    Pin,
}

pub(crate) enum OfferedProfile {
    /// An SCC is not narrow if it gives the pod powers that it has not asked for.
    Scc { scc: Box<Scc>, grant: Grant, is_narrow: bool },
    /// RBAC has no say over an ID profile, so it must name the user.
    Ids { name: String, user: String },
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
