//! The owners that a webhook gives to a new Namespace, as Capsule does. No manifest shows them, but a dry run does.

use anyhow::Result;
use clusterfit_policy::text::Shown;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use serde_json::Value;

use super::connection::Cluster;
use crate::model::{AddedOwners, BLOCKING_REFUSED, Input, Options, WithMetadata};
use crate::tools::api_server::{Detail, Reason, if_visible};

pub fn add_owners(cluster: &Cluster, input: &Input, options: &mut Options) -> Result<()> {
    let collection = cluster.core("Namespace")?.collection(None);
    for manifest in input.manifests().filter(|manifest| manifest.identity.is("", "Namespace")) {
        let name = &manifest.identity.name;
        let exists =
            options.existing.manifests().any(|it| it.identity.is("", "Namespace") && it.identity.name == *name);
        let written: Value = serde_json::from_str(&manifest.json)?;
        // The engine judges the references that are written.
        let has_owners = !written["metadata"]["ownerReferences"][0].is_null();
        if exists || has_owners || !cluster.reviewer.may("create", "", "namespaces", "", "")? {
            continue;
        }
        let added = match cluster.api.dry_run::<WithMetadata>(&collection, &written) {
            Ok(created) => AddedOwners::Seen(created.blocking_owners().cloned().collect()),
            Err(failure) if failure.to_string().contains(BLOCKING_REFUSED) => {
                AddedOwners::Refused(owners_of_namespaces(cluster, &collection)?)
            }
            Err(failure) if matches!(failure.reason, Reason::TimedOut | Reason::Broken) => return Err(failure.into()),
            Err(failure) => {
                options.assumptions.push(format!("A dry run of Namespace {} failed: {failure}", Shown(name)));
                continue;
            }
        };
        options.added_owners.insert(name.clone(), added);
    }
    Ok(())
}

fn owners_of_namespaces(cluster: &Cluster, collection: &str) -> Result<Vec<OwnerReference>> {
    let mut owners = Vec::new();
    if_visible(cluster.api.list(collection, Detail::Metadata, "", |namespace: WithMetadata| {
        owners.extend(namespace.blocking_owners().cloned());
    }))?;
    owners.sort_by(|one, other| one.uid.cmp(&other.uid));
    owners.dedup_by(|one, other| one.uid == other.uid);
    Ok(owners)
}
