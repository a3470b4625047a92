//! What `--live` adds for one input: the facts about its namespaces, and what the cluster holds of it already.

use std::collections::BTreeSet;

use anyhow::Result;
use clusterfit_policy::model::builtin_kinds::built_in_kinds;
use clusterfit_policy::model::grant::RBAC_GROUP;
use serde_json::Value;

use super::connection::Cluster;
use super::facts::Facts;
use super::webhooks;
use crate::cluster::inventory::{ClusterObject, Inventory};
use crate::cluster::view::owner_groups;
use crate::model::{Identity, Input, Options, Subresource};
use crate::tools::api_server::{Failure, Resource};

pub fn add_facts(cluster: &Cluster, input: &Input, options: &mut Options) -> Result<()> {
    let nothing = Input::default();
    // An object that cannot be read is reported with its file, when the input is judged.
    let objects_of = |input| Inventory::new(&nothing, input, options.namespace.as_deref(), &[]).map(|it| it.objects);
    let files = Vec::from_iter(input.files.iter().map(|file| Input::new(vec![file.clone()])));
    let objects = objects_of(input).unwrap_or_else(|_| files.iter().flat_map(objects_of).flatten().collect());
    objects.iter().try_for_each(|object| require_known_kinds(cluster, object))?;

    let namespace_of = |object: &ClusterObject<'_>| match kind_of(cluster, object) {
        Some(resource) if resource.is("", "Namespace") => Some(object.manifest.identity.name.clone()),
        Some(resource) if !resource.namespaced => None,
        _ => object.namespace.clone(),
    };
    let namespaces = BTreeSet::from_iter(objects.iter().filter_map(namespace_of).filter(|name| !name.is_empty()));
    let mut facts = Facts::read(cluster, &namespaces)?;
    let may_exist =
        |object: &&ClusterObject<'_>| namespace_of(object).is_none_or(|name| !facts.missing.contains(&name));
    let stored =
        cluster.api.each(&Vec::from_iter(objects.iter().filter(may_exist)), |object| stored(cluster, object))?;
    stored.into_iter().flatten().for_each(|(resource, object)| facts.add(resource, object));
    facts.apply(options)?;

    webhooks::add_owners(cluster, input, options)
}

/// Fails if the cluster cannot tell whether it serves the object, or one of its owners.
fn require_known_kinds(cluster: &Cluster, object: &ClusterObject<'_>) -> Result<()> {
    let manifest = object.manifest;
    cluster.kinds.find(served_group(&manifest.identity), &manifest.identity.kind)?;
    let written = serde_json::from_str(&manifest.json)?;
    owner_groups(&written).into_iter().try_for_each(|group| cluster.kinds.require_current(group))?;
    Ok(())
}

/// Old manifests leave out the group of OpenShift's kinds, and `oc` puts it in.
fn served_group(identity: &Identity) -> &str {
    let mut openshifts = built_in_kinds().filter(|known| known.group.ends_with(".openshift.io"));
    match identity.group() {
        "" => openshifts.find(|known| known.kind == identity.kind).map_or("", |known| known.group),
        group => group,
    }
}

fn kind_of<'c>(cluster: &'c Cluster, object: &ClusterObject<'_>) -> Option<&'c Resource> {
    cluster.kinds.find(object.manifest.identity.group(), &object.manifest.identity.kind).ok()?
}

/// The stored version of an object, where an update may be judged otherwise than a creation.
fn stored<'c>(cluster: &'c Cluster, object: &ClusterObject<'_>) -> Result<Option<(&'c Resource, Value)>, Failure> {
    let (manifest, namespace) = (object.manifest, object.namespace.as_deref());
    let is_among_facts =
        |it: &Resource| [RBAC_GROUP, "security.openshift.io"].contains(&&*it.group) || it.is("", "Namespace");
    let Some(resource) =
        kind_of(cluster, object).filter(|it| !is_among_facts(it) && !manifest.identity.name.is_empty())
    else {
        return Ok(None);
    };
    let is_definition = resource.is("apiextensions.k8s.io", "CustomResourceDefinition");
    let has_pods =
        !is_definition && ["\"containers\"", "ecurityContext\""].iter().any(|key| manifest.json.contains(key));
    let within = namespace.filter(|_| resource.namespaced).unwrap_or_default();
    if !has_pods
        && Subresource::guarding(manifest).is_none()
        && !manifest.json.contains("\"ownerReferences\":[")
        && cluster.reviewer.may("create", &resource.group, &resource.plural, within, "")?
    {
        return Ok(None);
    }
    let found = cluster.object(&resource.group, &resource.kind, namespace, &manifest.identity.name)?;
    Ok(found.map(|object| (resource, object)))
}
