//! SCCs and ID profiles in one form.

use super::id_profile::{IdProfile, IdRuleName, IdSetting};
use super::ids::IdRange;
use super::names::Names;
use super::request::User;
use super::scc::{GroupRule, GroupStrategy, Scc, SeLinuxRule, UserRule};
use super::spec::SeLinuxOptions;
use super::{points, stock};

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
    pub users: &'p Names,
    pub groups: &'p Names,
    pub run_as_user: IdRule<'p>,
    pub run_as_group: IdRule<'p>,
    pub fs_group: IdRule<'p>,
    pub supplemental_groups: IdRule<'p>,
    /// Everything but IDs, which an ID profile leaves alone.
    pub scc: Option<&'p Scc>,
    /// How many ranges and names it lists for a pod's values to be compared with.
    pub listed: usize,
    /// Whether it exists nowhere but in the policy's settings.
    pub is_only_in_settings: bool,
}

impl<'p> Profile<'p> {
    pub fn of_scc(scc: &'p Scc) -> Self {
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
            listed: scc.listed(),
            is_only_in_settings: false,
        }
    }

    pub fn of_ids(profile: &'p IdProfile) -> Self {
        let settings = [&profile.run_as_user, &profile.run_as_group, &profile.fs_group, &profile.supplemental_groups];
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
            listed: settings.into_iter().flatten().map(|setting| setting.ranges.0.len()).sum(),
            is_only_in_settings: true,
        }
    }

    /// Whether the profile's own `users` or `groups` name this user.
    pub fn names(&self, user: &User) -> bool {
        self.users.has(&user.name) || user.groups.iter().any(|group| self.groups.has(group))
    }

    pub fn is_stock(&self) -> bool {
        self.scc.is_some() && stock::NAMES.contains(&self.name)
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
