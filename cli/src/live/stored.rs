//! What `--live` adds for one input: the facts about its namespaces, and what the cluster holds of it already.

use std::collections::BTreeSet;

use anyhow::Result;
use clusterfit_policy::grant::RBAC_GROUP;
use serde_json::Value;

use super::cluster::Cluster;
use super::discovery::Resource;
use super::facts::Facts;
use super::failure::Failure;
use super::{children, webhooks};
use crate::input::Input;
use crate::offline::{ClusterObject, Inventory};
use crate::options::Options;

pub fn add_facts(cluster: &Cluster, input: &Input, options: &mut Options) -> Result<()> {
    let nothing = Input::default();
    // An object that cannot be read is reported with its file, when the input is judged.
    let objects_of = |input| Inventory::new(&nothing, input, options.namespace.as_deref(), &[]).map(|it| it.objects);
    let files = Vec::from_iter(input.files.iter().map(|file| Input::new(vec![file.clone()])));
    let objects = objects_of(input).unwrap_or_else(|_| files.iter().flat_map(objects_of).flatten().collect());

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

    webhooks::add_owners(cluster, input, options)?;
    children::add_evidence(cluster, input, options)?;
    cluster.api.progress.finish();
    Ok(())
}

fn kind_of<'c>(cluster: &'c Cluster, object: &ClusterObject<'_>) -> Option<&'c Resource> {
    cluster.kinds.find(object.manifest.identity.group(), &object.manifest.identity.kind)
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
    let has_pods = !is_definition && manifest.json.contains("\"containers\"");
    let within = namespace.filter(|_| resource.namespaced).unwrap_or_default();
    if !has_pods
        && !manifest.json.contains("\"ownerReferences\":[")
        && cluster.reviewer.may("create", &resource.group, &resource.plural, within, "")?
    {
        return Ok(None);
    }
    let found = cluster.object(&resource.group, &resource.kind, namespace, &manifest.identity.name)?;
    Ok(found.map(|object| (resource, object)))
}
