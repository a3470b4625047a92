//! The kinds of owners, and the references that stored objects have to them.

use std::collections::BTreeSet;
use std::str::FromStr;

use clusterfit_policy::model::kinds::split_api_version;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;

/// `KIND.GROUP`, or `KIND` alone for the core group. `none` says that there is no owner.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct OwnerName {
    pub(crate) kind: String,
    pub(crate) group: String,
}

impl OwnerName {
    pub fn none() -> Self {
        Self { kind: "none".into(), group: String::new() }
    }

    pub fn is_none(&self) -> bool {
        self.group.is_empty() && self.kind.eq_ignore_ascii_case("none")
    }

    pub(crate) fn of(reference: &OwnerReference) -> Self {
        Self { kind: reference.kind.clone(), group: split_api_version(&reference.api_version).0.to_owned() }
    }
}

impl FromStr for OwnerName {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (kind, group) = text.split_once('.').unwrap_or((text, ""));
        let is_valid = !kind.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '.' || c == '-');
        is_valid
            .then(|| Self { kind: kind.into(), group: group.into() })
            .ok_or("expected KIND.GROUP, such as Tenant.capsule.clastix.io, or none")
    }
}

/// All the references that are alike but for the names of the child and the owner.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Ownership {
    pub owner: OwnerName,
    /// The version in which the reference names the owner.
    pub version: String,
    pub child: OwnerName,
    pub namespace: Option<String>,
    pub is_blocking: bool,
    /// The program that has set the reference, if the object records it.
    pub manager: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Instances {
    /// The name of one of the children.
    pub example: String,
    pub owner_names: BTreeSet<String>,
}
