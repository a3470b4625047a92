//! Profiles: built-in SCCs, the cluster's, pasted ones and ID profiles, in one form and in one order.

pub mod builtin;
mod id_profile;
mod names;
mod points;
pub mod scc;

use std::cmp::Reverse;
use std::collections::BTreeMap;

pub use id_profile::IdProfile;
pub use names::Names;
pub use scc::Scc;

use self::id_profile::{IdRuleName, IdSetting};
use self::scc::{GroupRule, GroupStrategy, SeLinuxRule, UserRule};
use crate::cluster::{Cluster, Lookup};
use crate::ids::IdRange;
use crate::pods::spec::SeLinuxOptions;
use crate::request::User;
use crate::settings::ProfileSource;

/// Where the IDs of a rule come from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Ids<'p> {
    One(IdRange),
    Listed(&'p [IdRange]),
    NamespaceUids,
    NamespaceGroups,
    /// An SCC's `fsGroup` without ranges allows only the first ID of the namespace's groups.
    FirstNamespaceGroup,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum IdRule<'p> {
    RunAsAny,
    MustRunAsNonRoot,
    MayRunAs(Ids<'p>),
    MustRunAs(Ids<'p>),
}

impl<'p> IdRule<'p> {
    pub fn ids(self) -> Option<Ids<'p>> {
        match self {
            Self::MayRunAs(ids) | Self::MustRunAs(ids) => Some(ids),
            Self::RunAsAny | Self::MustRunAsNonRoot => None,
        }
    }

    pub fn assigns(self) -> bool {
        matches!(self, Self::MustRunAs(_))
    }

    fn of_setting(setting: &'p Option<IdSetting>, of_namespace: Ids<'p>) -> Self {
        let Some(IdSetting { rule: Some(rule), ranges }) = setting else { return Self::RunAsAny };
        let ids = Ids::listed_or(&ranges.0, of_namespace);
        match rule {
            IdRuleName::MustRunAs => Self::MustRunAs(ids),
            IdRuleName::MayRunAs => Self::MayRunAs(ids),
            IdRuleName::MustRunAsNonRoot => Self::MustRunAsNonRoot,
            IdRuleName::RunAsAny => Self::RunAsAny,
        }
    }

    fn of_groups(strategy: &'p GroupStrategy, of_namespace: Ids<'p>) -> Self {
        match strategy.rule {
            GroupRule::MustRunAs => Self::MustRunAs(Ids::listed_or(&strategy.ranges, of_namespace)),
            GroupRule::RunAsAny => Self::RunAsAny,
        }
    }

    fn of_user(scc: &Scc) -> Self {
        let user = &scc.run_as_user;
        match (user.rule, user.uid, user.min, user.max) {
            (Some(UserRule::RunAsAny), ..) => Self::RunAsAny,
            (Some(UserRule::MustRunAsNonRoot), ..) => Self::MustRunAsNonRoot,
            (Some(UserRule::MustRunAs), Some(uid), ..) => Self::MustRunAs(Ids::One(IdRange::only(uid))),
            (Some(UserRule::MustRunAsRange), _, Some(min), Some(max)) => {
                Self::MustRunAs(Ids::One(IdRange { min, max }))
            }
            (Some(UserRule::MustRunAsRange), _, None, None) => Self::MustRunAs(Ids::NamespaceUids),
            // An incomplete strategy admits no UID.
            _ => Self::MustRunAs(Ids::Listed(&[])),
        }
    }
}

impl<'p> Ids<'p> {
    fn listed_or(ranges: &'p [IdRange], otherwise: Self) -> Self {
        if ranges.is_empty() { otherwise } else { Self::Listed(ranges) }
    }
}

#[derive(Debug)]
pub(crate) struct Profile<'p> {
    pub name: &'p str,
    pub priority: i64,
    /// How permissive it is. ID profiles all have 0, which leaves them in the order of their list.
    pub points: i64,
    users: &'p Names,
    groups: &'p Names,
    pub run_as_user: IdRule<'p>,
    pub run_as_group: IdRule<'p>,
    pub fs_group: IdRule<'p>,
    pub supplemental_groups: IdRule<'p>,
    /// Everything but IDs, which an ID profile leaves alone.
    pub scc: Option<&'p Scc>,
}

impl<'p> Profile<'p> {
    fn of_scc(scc: &'p Scc) -> Self {
        Self {
            name: scc.name.as_ref(),
            priority: scc.priority,
            points: points::points(scc),
            users: &scc.users,
            groups: &scc.groups,
            run_as_user: IdRule::of_user(scc),
            run_as_group: IdRule::RunAsAny,
            fs_group: IdRule::of_groups(&scc.fs_group, Ids::FirstNamespaceGroup),
            supplemental_groups: IdRule::of_groups(&scc.supplemental_groups, Ids::NamespaceGroups),
            scc: Some(scc),
        }
    }

    fn of_ids(profile: &'p IdProfile) -> Self {
        Self {
            name: &profile.name,
            priority: profile.priority,
            points: 0,
            users: &profile.users,
            groups: &profile.groups,
            run_as_user: IdRule::of_setting(&profile.run_as_user, Ids::NamespaceUids),
            run_as_group: IdRule::of_setting(&profile.run_as_group, Ids::NamespaceGroups),
            fs_group: IdRule::of_setting(&profile.fs_group, Ids::NamespaceGroups),
            supplemental_groups: IdRule::of_setting(&profile.supplemental_groups, Ids::NamespaceGroups),
            scc: None,
        }
    }

    /// Whether the profile's own `users` or `groups` name this user.
    pub fn names(&self, user: &User) -> bool {
        self.users.has(&user.name) || user.groups.iter().any(|group| self.groups.has(group))
    }

    pub fn is_open_to_all(&self) -> bool {
        self.scc.is_none() && self.users.is_empty() && self.groups.is_empty()
    }

    pub fn id_sources(&self) -> impl Iterator<Item = Ids<'p>> {
        [self.run_as_user, self.run_as_group, self.fs_group, self.supplemental_groups]
            .into_iter()
            .filter_map(IdRule::ids)
    }

    /// The SELinux strategy, if it constrains anything.
    pub fn selinux(&self) -> Option<&'p SeLinuxOptions> {
        self.scc
            .map(|scc| &scc.selinux)
            .filter(|selinux| selinux.rule == Some(SeLinuxRule::MustRunAs))
            .map(|selinux| &selinux.options)
    }
}

/// Holds the SCCs that are not in the settings, for the profiles to borrow.
pub(crate) struct Catalogue<'s> {
    sources: &'s [ProfileSource],
    /// Built-in ones first, then the cluster's.
    loaded: Vec<Scc>,
}

impl<'s> Catalogue<'s> {
    pub fn load(sources: &'s [ProfileSource], cluster: &dyn Cluster) -> Lookup<Self> {
        let mut loaded = Vec::new();
        for source in sources {
            match source {
                ProfileSource::Defaults => loaded.extend(builtin::all()),
                ProfileSource::Builtin(name) => loaded.extend(builtin::named(name)),
                _ => {}
            }
        }
        if sources.iter().any(|source| matches!(source, ProfileSource::Cluster)) {
            loaded.extend(cluster.sccs()?);
        }
        Ok(Self { sources, loaded })
    }

    /// The profiles in the order of selection. Of two SCCs with one name, a pasted one replaces the
    /// cluster's, and that replaces a built-in one.
    pub fn profiles(&self) -> Vec<Profile<'_>> {
        let mut sccs = BTreeMap::new();
        let mut profiles = Vec::new();
        sccs.extend(self.loaded.iter().map(|scc| (scc.name.as_ref(), scc)));
        for source in self.sources {
            match source {
                ProfileSource::Scc(scc) => drop(sccs.insert(scc.name.as_ref(), scc)),
                ProfileSource::Ids(profile) => profiles.push(Profile::of_ids(profile)),
                _ => {}
            }
        }
        profiles.extend(sccs.into_values().map(Profile::of_scc));
        // Stable, so that ties stay in the order of the names, or of the list.
        profiles.sort_by_key(|profile| (Reverse(profile.priority), profile.points));
        profiles
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn built_in_sccs_have_openshifts_order_and_points() {
        let catalogue = Catalogue { sources: &[], loaded: builtin::all().collect() };
        let profiles = catalogue.profiles();
        assert_eq!(Vec::from_iter(profiles.iter().map(|profile| profile.name)), builtin::NAMES);
        assert_eq!(
            Vec::from_iter(profiles.iter().map(|profile| profile.points)),
            [
                154_950, 132_010, 132_010, 134_800, 135_020, 142_010, 144_800, 254_950, 284_950, 1_332_010, 1_334_800,
                1_434_800, 3_089_000
            ]
        );
    }
}
