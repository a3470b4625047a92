//! The three annotations in which OpenShift records a namespace's IDs.

use super::annotations::Annotations;
use super::ids::IdRange;
use crate::json::{Path, read_struct};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RangeKey {
    Uids,
    Groups,
    Mcs,
}

impl RangeKey {
    pub const ALL: [Self; 3] = [Self::Uids, Self::Groups, Self::Mcs];

    pub fn annotation(self) -> &'static str {
        match self {
            Self::Uids => "openshift.io/sa.scc.uid-range",
            Self::Groups => "openshift.io/sa.scc.supplemental-groups",
            Self::Mcs => "openshift.io/sa.scc.mcs",
        }
    }

    pub fn path(self) -> Path {
        Path::annotation(self.annotation())
    }
}

/// The values as written. Each is parsed only where it is needed, as in OpenShift.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RangeAnnotations {
    pub uids: Option<String>,
    pub groups: Option<String>,
    pub mcs: Option<String>,
}
read_struct!(RangeAnnotations {
    "openshift.io/sa.scc.uid-range" => uids,
    "openshift.io/sa.scc.supplemental-groups" => groups,
    "openshift.io/sa.scc.mcs" => mcs,
});

impl RangeAnnotations {
    pub fn of(annotations: &Annotations<'_>) -> Self {
        let [uids, groups, mcs] = RangeKey::ALL.map(|key| annotations.get(key.annotation()).map(str::to_owned));
        Self { uids, groups, mcs }
    }

    pub fn get(&self, key: RangeKey) -> Option<&str> {
        match key {
            RangeKey::Uids => self.uids.as_deref(),
            RangeKey::Groups => self.groups.as_deref(),
            RangeKey::Mcs => self.mcs.as_deref(),
        }
    }

    /// These values, with the absent ones taken from `other`.
    pub fn or(self, other: Self) -> Self {
        Self { uids: self.uids.or(other.uids), groups: self.groups.or(other.groups), mcs: self.mcs.or(other.mcs) }
    }

    pub fn uid_block(&self) -> Option<IdRange> {
        IdRange::parse_block(self.uids.as_deref()?)
    }

    /// Every block of user or group IDs that the namespace claims.
    pub fn claimed(&self) -> impl Iterator<Item = IdRange> {
        let groups = self.groups.as_deref().filter(|groups| Some(*groups) != self.uids.as_deref());
        self.uid_block().into_iter().chain(groups.and_then(IdRange::parse_blocks).unwrap_or_default())
    }
}
