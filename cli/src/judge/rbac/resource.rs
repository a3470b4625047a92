//! A kind or a subresource, as RBAC names it.

use std::fmt::{self, Display};

use clusterfit_policy::Permission;
use clusterfit_policy::text::Shown;

use crate::model::is_custom_group;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Resource {
    pub group: String,
    pub plural: String,
}

impl Resource {
    pub fn new(group: &str, plural: &str) -> Self {
        Self { group: group.to_owned(), plural: plural.to_owned() }
    }

    /// As a rule for this permission spells it.
    pub fn of(permission: &Permission) -> Self {
        Self::new(&permission.group, &permission.rule_resource())
    }

    pub fn is_custom(&self) -> bool {
        is_custom_group(&self.group)
    }

    pub fn sub(&self, subresource: &str) -> Self {
        Self::new(&self.group, &format!("{}/{subresource}", self.plural))
    }
}

impl Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", Shown(&self.plural), Shown(if self.group.is_empty() { "core" } else { &self.group }))
    }
}
