//! What can be said about a Namespace's range.

use crate::model::grant::Grant;
use crate::model::pool::Pool;
use crate::model::ranges::RangeKey;

pub(crate) enum RangeMatter {
    PoolIsFull(Pool),
    ForbiddenChange {
        changes: Vec<RangeChange>,
        grant: Grant,
    },
    /// The sender may not choose a first range, so the namespace gets one from the pool.
    ChoiceReplaced,
    /// An update without the label has got `enforce` back.
    ModeKept,
    Unset,
    Malformed(String),
    Overlaps {
        range: String,
        namespaces: Vec<String>,
    },
}

pub(crate) struct RangeChange {
    pub key: RangeKey,
    pub new: Option<String>,
    pub old: Option<String>,
}
