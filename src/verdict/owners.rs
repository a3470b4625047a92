//! What can be said about owner references and finalizers.

use super::listed::Listed;
use crate::json::Path;
use crate::model::access::Permission;
use crate::model::grant::{Grant, Subject};

pub(crate) enum OwnerMatter {
    Refused(Box<RefusedReferences>),
    /// `blockOwnerDeletion` is switched off.
    Unblocked(Box<RefusedReferences>),
    /// A cluster-scoped object has these namespaced owners.
    NamespacedOwners(Vec<Reference>),
    /// The requester removes these finalizers, each with those who may.
    ProtectedFinalizers {
        removed: Vec<(String, Vec<String>)>,
        grant: Grant,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Holder {
    Object,
    /// The controller will create claims with these references.
    ClaimTemplate,
}

pub(crate) struct Reference {
    pub path: Path,
    pub api_version: String,
    pub kind: String,
    pub name: String,
}

pub(crate) struct RefusedReferences {
    pub holder: Holder,
    pub sender: Subject,
    /// The path of the list, and the permission that changing it takes.
    pub missing_delete: Option<(Path, Permission)>,
    /// Each with the permission that it takes, or with None if its kind is unknown.
    pub references: Listed<(Reference, Option<Permission>)>,
    pub has_unknown_kinds: bool,
    /// The `apiVersion` and kind that were probably meant.
    pub suggestions: Vec<(String, String)>,
    pub grants: Vec<Grant>,
}
