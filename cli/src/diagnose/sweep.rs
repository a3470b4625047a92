//! One list of every kind in the scope, for what is being deleted and for the refusals in custom resources' statuses.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use clusterfit_policy::text::{Shown, list};
use k8s_openapi::api::core::v1::ObjectReference;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use k8s_openapi::jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::answer::{Answer, ObjectName};
use super::query::Scope;
use super::refusal::Refusal;
use super::survey::{Medium, Warning};
use crate::cluster::live::Cluster;
use crate::model::is_custom_group;
use crate::tools::api_server::{Detail, Reason, Resource, if_visible};

pub const FOREGROUND: &str = "foregroundDeletion";

#[derive(Default)]
pub struct Sweep {
    pub objects: Vec<Object>,
    pub warnings: Vec<Warning>,
}

/// An object that is being deleted, or that may hold up one that is.
pub struct Object {
    pub name: ObjectName,
    pub uid: String,
    pub deleting_since: Option<Timestamp>,
    pub finalizers: Vec<String>,
    /// Only of one that is being deleted.
    pub labels: BTreeMap<String, String>,
    /// The UIDs of the owners whose deletion it blocks.
    pub blocks: Vec<String>,
}

#[derive(Deserialize)]
struct Stored {
    #[serde(default)]
    metadata: ObjectMeta,
    #[serde(default)]
    status: Value,
}

impl Sweep {
    pub fn take(cluster: &Cluster, scope: &Scope, answer: &mut Answer) -> Result<Self> {
        let namespace = scope.namespace.as_deref();
        // Other objects can hold up only one that waits for its children.
        let is_searched = scope.object.as_ref().is_none_or(|(_, metadata)| {
            metadata.deletion_timestamp.is_some() && metadata.finalizers.iter().flatten().any(|name| name == FOREGROUND)
        });
        let mut sweep = if is_searched { Self::search(cluster, scope, answer)? } else { Self::default() };
        let target = match (&scope.object, namespace) {
            (Some((name, _)), _) => cluster.kinds.named(&name.resource).map(|resource| (resource, &*name.name)),
            (None, Some(name)) => Some((cluster.core("Namespace")?, name)),
            (None, None) => None,
        };
        let Some((resource, name)) = target else { return Ok(sweep) };
        if let Some(stored) = if_visible(cluster.api.get::<Stored>(&resource.object(namespace, name)))? {
            sweep.objects.retain(|known| Some(&known.uid) != stored.metadata.uid.as_ref());
            sweep.add(resource, is_custom_group(&resource.group), stored);
        }
        Ok(sweep)
    }

    fn search(cluster: &Cluster, scope: &Scope, answer: &mut Answer) -> Result<Self> {
        let namespace = scope.namespace.as_deref();
        let kinds = cluster.kinds.all().filter(|it| it.is_searchable() && (it.namespaced || namespace.is_none()));
        let kinds = Vec::from_iter(kinds);
        let lists = cluster.api.each(&kinds, |resource| {
            let (mut sweep, has_status) = (Self::default(), scope.object.is_none() && is_custom_group(&resource.group));
            let detail = if has_status { Detail::Whole } else { Detail::Metadata };
            let add = |stored| sweep.add(resource, has_status, stored);
            match cluster.api.list(&resource.collection(namespace), detail, "", add) {
                Err(failure) if failure.reason == Reason::Broken => Err(failure),
                listed => Ok(listed.ok().map(|()| sweep)),
            }
        })?;
        let unread = kinds.iter().zip(&lists).filter(|(_, list)| list.is_none());
        let unread = Vec::from_iter(unread.map(|(kind, _)| &kind.plural));
        if !unread.is_empty() {
            answer.notes.push(format!("These kinds could not be searched for stuck deletions: {}.", list(unread)));
        }
        let stale = Vec::from_iter(cluster.kinds.stale_groups().into_iter().map(Shown));
        if !stale.is_empty() {
            let groups = list(stale);
            answer
                .notes
                .push(format!("The discovery of {groups} is stale, so it was not searched for stuck deletions."));
        }
        let mut all = Self::default();
        for Self { objects, warnings } in lists.into_iter().flatten() {
            all.objects.extend(objects);
            all.warnings.extend(warnings);
        }
        Ok(all)
    }

    fn add(&mut self, resource: &Resource, has_status: bool, Stored { metadata, status }: Stored) {
        for message in BTreeSet::from_iter(messages(&status).filter(|_| has_status)) {
            self.warnings.extend(Refusal::find(message).map(|refusal| Warning {
                about: ObjectReference {
                    api_version: Some(resource.api_version()),
                    kind: Some(resource.kind.clone()),
                    namespace: metadata.namespace.clone(),
                    name: metadata.name.clone(),
                    ..ObjectReference::default()
                },
                medium: Medium::Status,
                reporter: String::new(),
                refusal,
                message: message.to_owned(),
            }));
        }
        let owners = metadata.owner_references.into_iter().flatten();
        let blocks = Vec::from_iter(owners.filter(|it| it.block_owner_deletion == Some(true)).map(|it| it.uid));
        let deleting_since = metadata.deletion_timestamp.map(|time| time.0);
        self.objects.extend((deleting_since.is_some() || !blocks.is_empty()).then(|| Object {
            name: ObjectName::new(resource, metadata.namespace, metadata.name),
            uid: metadata.uid.unwrap_or_default(),
            finalizers: metadata.finalizers.unwrap_or_default(),
            labels: metadata.labels.filter(|_| deleting_since.is_some()).unwrap_or_default(),
            deleting_since,
            blocks,
        }));
    }
}

/// What a status says of the present. A list of conditions without types is a history.
fn messages(status: &Value) -> impl Iterator<Item = &str> {
    let conditions = status["conditions"].as_array().into_iter().flatten().filter(|it| it["type"].is_string());
    let fields = status.as_object().into_iter().flat_map(|fields| fields.values());
    fields.chain(conditions.map(|condition| &condition["message"])).filter_map(Value::as_str)
}
