//! A permission that someone is to be given.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use super::access::{Access, Permission};
use super::request::User;
use crate::text::Shown;

pub const RBAC_GROUP: &str = "rbac.authorization.k8s.io";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    User(String),
    ServiceAccount { namespace: String, name: String },
}

impl Subject {
    pub fn of(user: &User) -> Self {
        match user.as_service_account() {
            Some((namespace, name)) => Self::ServiceAccount { namespace: namespace.into(), name: name.into() },
            None => Self::User(user.name.clone()),
        }
    }

    /// Whether this is the account of every pod that names none.
    pub fn is_default_account(&self) -> bool {
        matches!(self, Self::ServiceAccount { name, .. } if name == "default")
    }

    pub fn name(&self) -> &str {
        let (Self::User(name) | Self::ServiceAccount { name, .. }) = self;
        name
    }
}

impl Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::User(name) => write!(f, "user {}", Shown(name)),
            Self::ServiceAccount { namespace, name } => {
                write!(f, "service account {}:{}", Shown(namespace), Shown(name))
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Grant {
    pub subject: Subject,
    pub permission: Permission,
    /// The objects that it is limited to; none means all.
    pub names: BTreeSet<String>,
}

impl Grant {
    /// The least that turns the answer to this question into yes.
    pub fn answering(access: &Access) -> Self {
        let names = access.name.iter().cloned().collect();
        Self { subject: Subject::of(&access.user), permission: access.permission.clone(), names }
    }

    /// Joins grants that differ only in their names. SCCs keep a binding each.
    pub fn merge(grants: impl IntoIterator<Item = Grant>) -> Vec<Grant> {
        let mut merged: Vec<Grant> = Vec::new();
        for grant in BTreeSet::from_iter(grants) {
            match merged.last_mut() {
                Some(last)
                    if last.subject == grant.subject
                        && last.permission == grant.permission
                        && grant.scc().is_none() =>
                {
                    // An unlimited grant sorts first, and covers the rest.
                    if !last.names.is_empty() {
                        last.names.extend(grant.names);
                    }
                }
                _ => merged.push(grant),
            }
        }
        merged
    }

    /// The SCC that this grants the use of.
    pub fn scc(&self) -> Option<&str> {
        self.names.first().filter(|_| self.permission.is_scc_use()).map(String::as_str)
    }
}
