//! The IDs and the SELinux level that profiles take from a namespace.

use crate::decision::Allowed;
use crate::model::ids::IdRange;
use crate::model::profile::{Ids, Profile};
use crate::model::ranges::{RangeAnnotations, RangeKey};

/// Which of the namespace's values some profile uses.
#[derive(Clone, Copy, Default)]
pub(crate) struct Needs {
    uids: bool,
    groups: bool,
    level: bool,
    /// SCC admission wants `uid-range` and `mcs` to exist, whether or not it uses them.
    is_scc: bool,
}

impl Needs {
    pub fn of(profiles: &[Profile<'_>]) -> Self {
        let mut needs = Self::default();
        for profile in profiles {
            for ids in profile.id_sources() {
                needs.uids |= matches!(ids, Ids::NamespaceUids);
                needs.groups |= matches!(ids, Ids::NamespaceGroups | Ids::FirstNamespaceGroup);
            }
            needs.level |= profile.selinux().is_some_and(|options| options.level.is_empty());
            needs.is_scc |= profile.scc.is_some();
        }
        needs
    }

    pub fn any(self) -> bool {
        self.uids || self.groups || self.level
    }
}

pub(crate) enum RangeFault<'n> {
    Missing(RangeKey),
    Invalid(RangeKey, &'n str),
}

pub(crate) enum NamespaceIds {
    Known {
        uids: Option<IdRange>,
        groups: Vec<IdRange>,
        level: String,
    },
    /// The namespace will have a range, but nobody can tell which: no fixed ID is safe in it.
    Unknown,
}

impl NamespaceIds {
    pub fn resolve(ranges: &RangeAnnotations, needs: Needs) -> Result<Self, RangeFault<'_>> {
        let group_key = if ranges.groups.is_some() { RangeKey::Groups } else { RangeKey::Uids };
        let uids = ranges.uid_block();
        let groups = ranges.get(group_key).and_then(IdRange::parse_blocks);
        let level = ranges.mcs.clone().unwrap_or_default();
        let demands = [
            (RangeKey::Uids, needs.is_scc, true),
            (RangeKey::Mcs, needs.is_scc, true),
            (RangeKey::Uids, needs.uids, uids.is_some()),
            (group_key, needs.groups, groups.is_some()),
            (RangeKey::Mcs, needs.level, !level.is_empty()),
        ];
        for (key, _, is_valid) in demands.into_iter().filter(|(_, is_needed, _)| *is_needed) {
            let text = ranges.get(key).ok_or(RangeFault::Missing(key))?;
            if !is_valid {
                return Err(RangeFault::Invalid(key, text));
            }
        }
        Ok(Self::Known { uids, groups: groups.unwrap_or_default(), level })
    }

    /// Stands in for an unknown range where real values are needed.
    pub fn example() -> Self {
        let block = IdRange { min: 1_000_700_000, max: 1_000_709_999 };
        Self::Known { uids: Some(block), groups: vec![block], level: "s0:c26,c25".to_owned() }
    }

    pub fn group_blocks(&self) -> usize {
        if let Self::Known { groups, .. } = self { groups.len() } else { 0 }
    }

    pub fn allowed<'n>(&'n self, ids: Ids<'n>) -> AllowedIds<'n> {
        match (ids, self) {
            (Ids::One(range), _) => AllowedIds::One(range),
            (Ids::Listed(ranges), _) => AllowedIds::Many(ranges),
            (_, Self::Unknown) => AllowedIds::Unknown,
            (Ids::NamespaceUids, Self::Known { uids, .. }) => AllowedIds::Many(uids.as_slice()),
            (Ids::NamespaceGroups, Self::Known { groups, .. }) => AllowedIds::Many(groups),
            (Ids::FirstNamespaceGroup, Self::Known { groups, .. }) => {
                groups.first().map_or(AllowedIds::Many(&[]), |first| AllowedIds::One(IdRange::only(first.min)))
            }
        }
    }

    pub fn level(&self) -> Option<&str> {
        match self {
            Self::Known { level, .. } => Some(level),
            Self::Unknown => None,
        }
    }

    /// Whether the ID is one of the namespace's own.
    pub fn holds(&self, id: i64) -> bool {
        [Ids::NamespaceUids, Ids::NamespaceGroups].into_iter().any(|ids| self.allowed(ids).contains(id))
    }
}

/// The IDs that one rule allows in one namespace.
#[derive(Clone, Copy)]
pub(crate) enum AllowedIds<'n> {
    One(IdRange),
    Many(&'n [IdRange]),
    Unknown,
}

impl AllowedIds<'_> {
    fn ranges(&self) -> &[IdRange] {
        match self {
            Self::One(range) => std::slice::from_ref(range),
            Self::Many(ranges) => ranges,
            Self::Unknown => &[],
        }
    }

    pub fn contains(&self, id: i64) -> bool {
        self.ranges().iter().any(|range| range.contains(id))
    }

    /// The ID that a pod without one gets, if it is known.
    pub fn assigned(&self) -> Option<i64> {
        self.ranges().first().map(|range| range.min)
    }

    /// The start of an empty range is still assigned, and then fails its own check.
    pub fn admits_assigned(&self) -> bool {
        matches!(self, Self::Unknown) || self.assigned().is_some_and(|id| self.contains(id))
    }
}

impl From<AllowedIds<'_>> for Allowed {
    fn from(ids: AllowedIds<'_>) -> Self {
        match ids {
            AllowedIds::Unknown => Self::NamespaceIds,
            _ => Self::Ids(ids.ranges().to_vec()),
        }
    }
}
