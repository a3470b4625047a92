//! What is known of owners besides the input: the kinds that `--owner` declares, and the references on stored objects.

use std::collections::{BTreeMap, BTreeSet};
use std::str::FromStr;

use anyhow::{Result, ensure};
use clusterfit_policy::Crd;
use clusterfit_policy::model::kinds::split_api_version;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ManagedFieldsEntry, ObjectMeta, OwnerReference};
use serde::Deserialize;

use super::input::Input;
use super::typed;

/// How the API server refuses a blocking reference. It names neither the owner nor the missing rule.
pub const BLOCKING_REFUSED: &str = "cannot set blockOwnerDeletion if an ownerReference refers to a resource";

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

/// Any object, of which only the metadata is read.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct WithMetadata {
    #[serde(default)]
    pub metadata: ObjectMeta,
}

impl WithMetadata {
    pub fn blocking_owners(&self) -> impl Iterator<Item = &OwnerReference> {
        self.metadata.owner_references.iter().flatten().filter(|owner| owner.block_owner_deletion == Some(true))
    }
}

/// What a dry run has shown of the blocking owners that a webhook gives to a new Namespace.
pub enum AddedOwners {
    Seen(Vec<OwnerReference>),
    /// The server refused the request over an owner that it does not name. These are the owners of other namespaces.
    Refused(Vec<OwnerReference>),
}

/// All the references that are alike but for the names of the child and the owner.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Ownership {
    pub owner: OwnerName,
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

/// The owner references of objects that exist on some cluster.
#[derive(Default)]
pub struct Evidence {
    pub(crate) ownerships: BTreeMap<Ownership, Instances>,
    /// The definitions that came with the objects, which give the plural and the scope of their kinds.
    pub(crate) crds: Vec<Crd>,
    /// Whether the user has named these objects, and so expects them to tell something.
    pub(crate) is_named: bool,
}

impl Evidence {
    /// Fails if no object has an owner, since such a dump would pass any operator.
    pub fn of(objects: &Input) -> Result<Self> {
        let mut evidence = Self { is_named: true, ..Self::default() };
        for manifest in objects.manifests() {
            let identity = &manifest.identity;
            if identity.is("apiextensions.k8s.io", "CustomResourceDefinition") {
                evidence.crds.push(manifest.parse()?);
            }
            if manifest.json.contains("\"ownerReferences\"") {
                evidence.add(identity.group(), &identity.kind, &typed::read(manifest)?);
            }
        }
        ensure!(
            !evidence.ownerships.is_empty(),
            "no object of --owners-from has an owner. Save them while the operator's resources still exist, or pass --owner none"
        );
        Ok(evidence)
    }

    pub(crate) fn add(&mut self, group: &str, kind: &str, WithMetadata { metadata }: &WithMetadata) {
        for owner in metadata.owner_references.iter().flatten() {
            let manages_it = |entry: &&ManagedFieldsEntry| {
                let owners =
                    entry.fields_v1.as_ref().and_then(|fields| fields.0.get("f:metadata")?.get("f:ownerReferences"));
                owners.is_some_and(|owners| owners.get(format!(r#"k:{{"uid":"{}"}}"#, owner.uid)).is_some())
            };
            let ownership = Ownership {
                owner: OwnerName::of(owner),
                child: OwnerName { kind: kind.to_owned(), group: group.to_owned() },
                namespace: metadata.namespace.clone(),
                is_blocking: owner.block_owner_deletion == Some(true),
                manager: metadata.managed_fields.iter().flatten().find(manages_it).and_then(|it| it.manager.clone()),
            };
            let first =
                || Instances { example: metadata.name.clone().unwrap_or_default(), owner_names: BTreeSet::new() };
            self.ownerships.entry(ownership).or_insert_with(first).owner_names.insert(owner.name.clone());
        }
    }

    pub fn extend(&mut self, other: Self) {
        for (ownership, instances) in other.ownerships {
            let known = self.ownerships.entry(ownership).or_insert_with(|| instances.clone());
            known.owner_names.extend(instances.owner_names);
        }
    }
}
