//! What is known of owners besides the input: the kinds that `--owner` declares, and the objects that some cluster has stored.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Result, ensure};
use clusterfit_policy::Crd;
use clusterfit_policy::model::kinds::split_api_version;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ManagedFieldsEntry, ObjectMeta, OwnerReference};
use serde::Deserialize;

use super::assigned_ids::AssignedIds;
use super::child::{Child, Content, Owner, Part};
use super::input::Input;
use super::ownership::{Instances, OwnerName, Ownership};
use super::typed;

/// How the API server refuses a blocking reference. It names neither the owner nor the missing rule.
pub const BLOCKING_REFUSED: &str = "cannot set blockOwnerDeletion if an ownerReference refers to a resource";
const LONGEST_CHAIN: usize = 16;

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

/// What the objects on some cluster show of the operators that have made them.
#[derive(Default)]
pub struct Evidence {
    pub(crate) ownerships: BTreeMap<Ownership, Instances>,
    pub(crate) children: Vec<Child>,
    /// By the UID of each object that has one.
    owners: HashMap<String, Owner>,
    /// The definitions that came with the objects, which give the plural and the scope of their kinds.
    pub(crate) crds: Vec<Crd>,
    /// Whether the user has named these objects, and so expects them to tell something.
    pub(crate) is_named: bool,
}

impl Evidence {
    /// Fails if no object has an owner, since such a dump would pass any operator.
    pub fn of(objects: &Input) -> Result<Self> {
        let mut evidence = Self { is_named: true, ..Self::default() };
        let assigned = AssignedIds::of(objects)?;
        for manifest in objects.manifests() {
            let identity = &manifest.identity;
            if identity.is("apiextensions.k8s.io", "CustomResourceDefinition") {
                evidence.crds.push(manifest.parse()?);
            }
            if let Some(child) = evidence.add(identity.group(), &identity.kind, &typed::read(manifest)?) {
                let whole = manifest.clone();
                child.content =
                    Content::Saved(if child.part == Part::Workload { assigned.as_sent(whole)? } else { whole });
            }
        }
        ensure!(
            !evidence.ownerships.is_empty(),
            "no object of --owners-from has an owner. Save them while the operator's resources still exist, or pass --owner none"
        );
        Ok(evidence)
    }

    /// Returns it as a child, if more than its metadata matters.
    pub(crate) fn add(
        &mut self,
        group: &str,
        kind: &str,
        WithMetadata { metadata }: &WithMetadata,
    ) -> Option<&mut Child> {
        let (kind, mut ownerships) = (OwnerName { kind: kind.to_owned(), group: group.to_owned() }, Vec::new());
        for owner in metadata.owner_references.iter().flatten() {
            let manages_it = |entry: &&ManagedFieldsEntry| {
                let owners =
                    entry.fields_v1.as_ref().and_then(|fields| fields.0.get("f:metadata")?.get("f:ownerReferences"));
                owners.is_some_and(|owners| owners.get(format!(r#"k:{{"uid":"{}"}}"#, owner.uid)).is_some())
            };
            let ownership = Ownership {
                owner: OwnerName::of(owner),
                version: split_api_version(&owner.api_version).1.to_owned(),
                child: kind.clone(),
                namespace: metadata.namespace.clone(),
                is_blocking: owner.block_owner_deletion == Some(true),
                manager: metadata.managed_fields.iter().flatten().find(manages_it).and_then(|it| it.manager.clone()),
            };
            let first =
                || Instances { example: metadata.name.clone().unwrap_or_default(), owner_names: BTreeSet::new() };
            self.ownerships.entry(ownership.clone()).or_insert_with(first).owner_names.insert(owner.name.clone());
            ownerships.push(ownership);
        }
        self.owners.extend(metadata.uid.clone().zip(Owner::of(metadata)));
        self.children.push(Child::of(kind, metadata, ownerships)?);
        self.children.last_mut()
    }

    /// The last in the chain of its owners, as far as that has been seen.
    pub(crate) fn top_owner<'e>(&'e self, child: &'e Child) -> Option<&'e Owner> {
        // Owners may form a circle.
        std::iter::successors(child.owner.as_ref(), |owner| self.owners.get(&owner.uid)).take(LONGEST_CHAIN).last()
    }

    pub fn extend(&mut self, other: Self) {
        self.children.extend(other.children);
        self.owners.extend(other.owners);
        for (ownership, instances) in other.ownerships {
            let known = self.ownerships.entry(ownership).or_insert_with(|| instances.clone());
            known.owner_names.extend(instances.owner_names);
        }
    }
}
