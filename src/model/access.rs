//! Questions for the cluster's authorizer.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use super::request::User;
use crate::text::Shown;

const SECURITY_GROUP: &str = "security.openshift.io";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verb {
    Use,
    Create,
    Update,
    Delete,
    Get,
    List,
    Watch,
    Patch,
    DeleteCollection,
}

impl Verb {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Use => "use",
            Self::Create => "create",
            Self::Update => "update",
            Self::Delete => "delete",
            Self::Get => "get",
            Self::List => "list",
            Self::Watch => "watch",
            Self::Patch => "patch",
            Self::DeleteCollection => "deletecollection",
        }
    }
}

impl Display for Verb {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Permission {
    pub verb: Verb,
    pub group: String,
    pub resource: String,
    pub subresource: Option<String>,
    /// None means cluster-wide.
    pub namespace: Option<String>,
}

fn filled(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_owned())
}

impl Permission {
    /// Empty text stands for no subresource and for no namespace.
    pub fn new(verb: Verb, group: &str, resource: &str, subresource: &str, namespace: &str) -> Self {
        let (subresource, namespace) = (filled(subresource), filled(namespace));
        Self { verb, group: group.to_owned(), resource: resource.to_owned(), subresource, namespace }
    }

    pub fn use_scc(namespace: &str) -> Self {
        Self::new(Verb::Use, SECURITY_GROUP, "securitycontextconstraints", "", namespace)
    }

    pub fn update_finalizers(group: &str, resource: &str, namespace: &str) -> Self {
        Self::new(Verb::Update, group, resource, "finalizers", namespace)
    }

    pub fn allocate_ranges() -> Self {
        Self::new(Verb::Update, SECURITY_GROUP, "rangeallocations", "", "")
    }

    pub fn is_scc_use(&self) -> bool {
        self.verb == Verb::Use
    }

    /// The resource as an RBAC rule spells it.
    pub fn rule_resource(&self) -> String {
        match &self.subresource {
            Some(subresource) => format!("{}/{subresource}", self.resource),
            None => self.resource.clone(),
        }
    }
}

impl Display for Permission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} on {}", self.verb, Shown(&self.rule_resource()))?;
        if !self.group.is_empty() {
            write!(f, " ({})", Shown(&self.group))?;
        }
        match &self.namespace {
            Some(namespace) => write!(f, " in namespace {}", Shown(namespace)),
            None => f.write_str(" cluster-wide"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Access {
    pub name: Option<String>,
    pub permission: Permission,
    pub user: User,
}

impl Access {
    pub fn new(user: &User, permission: Permission, name: &str) -> Self {
        let mut user = user.clone();
        // The host's cache is keyed on the order of the groups.
        user.groups = BTreeSet::from_iter(user.groups).into_iter().collect();
        Self { name: filled(name), permission, user }
    }
}

impl Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "whether {} has {}", Shown(&self.user.name), self.permission)?;
        self.name.iter().try_for_each(|name| write!(f, " for {}", Shown(name)))
    }
}
