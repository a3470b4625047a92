//! What an operator's Go source shows of the objects that it makes.

use std::collections::BTreeSet;

use clusterfit_policy::Grant;

use super::place::Place;

pub struct OperatorSource {
    /// The source says nothing about any other kind.
    pub kinds: BTreeSet<GoKind>,
    pub owners: Vec<OwnerSite>,
    pub ids: Vec<FixedId>,
    pub routes: RouteUse,
    pub markers: Vec<Marker>,
    /// Where code could not be parsed, and so may hide more.
    pub unreadable: Vec<Place>,
}

/// A line that sets an owner reference.
pub struct OwnerSite {
    /// Empty if the owner could not be followed to any kind.
    pub kinds: Vec<GoKind>,
    pub blocks: Blocks,
    pub is_in_claim_template: bool,
    pub place: Place,
}

/// The later, the more certain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Blocks {
    No,
    /// The kind has children, but the code that sets their references is not in the source.
    Unseen,
    /// It depends on a value that is not in the source.
    Perhaps,
    Yes,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct GoKind {
    pub name: String,
    pub group: Option<String>,
    /// The import path of its type. Empty if the source only names the kind.
    pub package: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum IdField {
    RunAsUser,
    RunAsGroup,
    FsGroup,
    SupplementalGroups,
}

impl IdField {
    pub const ALL: [Self; 4] = [Self::RunAsUser, Self::RunAsGroup, Self::FsGroup, Self::SupplementalGroups];

    pub fn key(self) -> &'static str {
        match self {
            Self::RunAsUser => "runAsUser",
            Self::RunAsGroup => "runAsGroup",
            Self::FsGroup => "fsGroup",
            Self::SupplementalGroups => "supplementalGroups",
        }
    }
}

pub struct FixedId {
    pub field: IdField,
    pub value: i64,
    /// Whether it takes an option or another platform. A default that the resource may replace does not.
    pub is_conditional: bool,
    pub place: Place,
    /// Where the number itself stands.
    pub defined_at: Place,
}

pub enum RouteUse {
    Unknown,
    /// Its Routes have no host and no certificate.
    Plain,
    WithHost(Place),
}

/// Rules for an operator's role, with where its author keeps that.
#[derive(Clone, Debug, PartialEq)]
pub struct NewRules {
    pub grants: Vec<Grant>,
    /// The marker after which theirs go, with the namespace that it names.
    pub after_marker: Option<(Place, Option<String>)>,
    /// Whether the role itself must be edited, as far as can be told.
    pub is_for_role: bool,
}

/// A `+kubebuilder:rbac` comment.
pub struct Marker {
    pub groups: Vec<String>,
    pub resources: Vec<String>,
    pub verbs: Vec<String>,
    pub names: Vec<String>,
    pub namespace: Option<String>,
    pub place: Place,
}
