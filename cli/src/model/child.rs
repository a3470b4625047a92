//! A stored object that an operator may have made, and that is judged whole.

use clusterfit_policy::json::{Path, Step};
use clusterfit_policy::model::grant::RBAC_GROUP;
use clusterfit_policy::text::Shown;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ManagedFieldsEntry, ObjectMeta, OwnerReference};
use serde::Serialize;
use serde_json::Value;

#[cfg(feature = "network")]
use super::assigned_ids::AssignedIds;
use super::manifest::Manifest;
use super::ownership::{OwnerName, Ownership};
use super::subresource::Subresource;
use super::typed::Metadata;

const WORKLOADS: [(&str, &[&str]); 4] = [
    ("", &["Pod", "ReplicationController"]),
    ("apps", &["DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"]),
    ("apps.openshift.io", &["DeploymentConfig"]),
    ("batch", &["CronJob", "Job"]),
];
const SURROUNDINGS: [(&str, &[&str]); 3] = [
    ("", &["Namespace", "ServiceAccount"]),
    (RBAC_GROUP, &["ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"]),
    ("security.openshift.io", &["SecurityContextConstraints"]),
];
const APPLIED_BY_HAND: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// Why more than a child's metadata matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    Workload,
    /// It may have a field that takes a permission on a subresource.
    Guarded,
    /// It decides which pods are admitted.
    Surrounding,
}

impl Part {
    pub fn of(group: &str, kind: &str) -> Option<Self> {
        let is_among = |kinds: &[(&str, &[&str])]| kinds.iter().any(|it| it.0 == group && it.1.contains(&kind));
        let parts = [
            (is_among(&WORKLOADS), Self::Workload),
            (Subresource::of_kind(group, kind).is_some(), Self::Guarded),
            (is_among(&SURROUNDINGS), Self::Surrounding),
        ];
        parts.into_iter().find_map(|(is_it, part)| is_it.then_some(part))
    }
}

pub(crate) struct Child {
    pub part: Part,
    pub kind: OwnerName,
    pub name: String,
    pub namespace: Option<String>,
    pub ownerships: Vec<Ownership>,
    pub owner: Option<Owner>,
    /// The program that has written most of it, if it records that.
    pub author: Option<String>,
    pub content: Content,
}

pub(crate) enum Content {
    /// Only its metadata has been read.
    Unread,
    /// From a file, and so from some other cluster and perhaps another namespace.
    Saved(Manifest),
    #[cfg_attr(not(feature = "network"), expect(dead_code, reason = "there is no live cluster"))]
    Live(Manifest),
}

/// The object that another one is made for.
#[derive(Clone, Debug, Serialize)]
pub struct Owner {
    pub kind: String,
    pub name: String,
    #[serde(skip)]
    pub(crate) uid: String,
}

impl Owner {
    /// The controller, or else the first.
    pub(crate) fn of(metadata: &ObjectMeta) -> Option<Self> {
        let references = metadata.owner_references.iter().flatten();
        let OwnerReference { kind, name, uid, .. } = references.min_by_key(|it| it.controller != Some(true))?.clone();
        Some(Self { kind, name, uid })
    }

    pub fn describe(&self) -> String {
        format!("{} {}", Shown(&self.kind), Shown(&self.name))
    }
}

/// Where an object that is not in the input comes from.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct MadeBy {
    pub service_account: String,
    /// The last in the chain of its owners.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resource: Option<Owner>,
}

impl MadeBy {
    pub fn describe(&self) -> String {
        match &self.resource {
            Some(resource) => format!("made for {}", resource.describe()),
            None => format!("made by {}", Shown(&self.service_account)),
        }
    }
}

impl Child {
    /// None if its kind has nothing to judge.
    pub fn of(kind: OwnerName, metadata: &ObjectMeta, ownerships: Vec<Ownership>) -> Option<Self> {
        let part = Part::of(&kind.group, &kind.kind)?;
        let entries = metadata.managed_fields.iter().flatten().filter(|entry| entry.subresource.is_none());
        let size = |entry: &&ManagedFieldsEntry| entry.fields_v1.as_ref().map(|fields| fields.0.to_string().len());
        let is_by_hand = metadata.annotations.as_ref().is_some_and(|it| it.contains_key(APPLIED_BY_HAND));
        let author = entries.max_by_key(size).and_then(|entry| entry.manager.clone());
        Some(Self {
            part,
            kind,
            name: metadata.name.clone().unwrap_or_default(),
            namespace: metadata.namespace.clone(),
            ownerships,
            owner: Owner::of(metadata),
            author: author.or_else(|| is_by_hand.then(|| "kubectl".into())),
            content: Content::Unread,
        })
    }

    /// A live workload keeps the IDs of its template, since it is judged in its own namespace.
    #[cfg(feature = "network")]
    pub fn take_live(&mut self, whole: Manifest) -> anyhow::Result<()> {
        let is_workload = self.part == Part::Workload;
        self.content = Content::Live(if is_workload { AssignedIds::default().as_sent(whole)? } else { whole });
        Ok(())
    }

    pub fn manifest(&self) -> Option<&Manifest> {
        match &self.content {
            Content::Saved(manifest) | Content::Live(manifest) => Some(manifest),
            Content::Unread => None,
        }
    }

    /// Whether the object records that this field is not from the program that has made it.
    pub fn is_written_by_others(&self, path: &Path) -> bool {
        let maker = self.ownerships.iter().find_map(|it| it.manager.as_ref()).or(self.author.as_ref());
        let entries = self.manifest().and_then(|it| Metadata::of(it).ok()).unwrap_or_default().managed_fields;
        let keys = path.steps().iter().map_while(|step| if let Step::Key(key) = step { Some(key) } else { None });
        let has_field = |fields: &Value| keys.clone().try_fold(fields, |it, key| it.get(format!("f:{key}"))).is_some();
        let own = entries.iter().filter(|entry| entry.manager.as_ref() == maker);
        !entries.is_empty() && !own.filter_map(|entry| entry.fields_v1.as_ref()).any(|fields| has_field(&fields.0))
    }
}
