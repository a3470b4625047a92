//! The objects that the input's operators may have made on this cluster, whose references show their owners.

use anyhow::Result;
use clusterfit_policy::text::list;

use super::finalizers::creating_rules;
use crate::cluster::live::Cluster;
use crate::model::{Evidence, Input, Options, WithMetadata};
use crate::tools::api_server::{Detail, Failure, Reason, Resource, if_visible};

pub fn add_evidence(cluster: &Cluster, input: &Input, options: &mut Options) -> Result<()> {
    let rules = creating_rules(input, options);
    // A wildcard is left aside: it covers groups such as the one for metrics, which is often down and stores nothing.
    rules.iter().flat_map(|rule| rule.groups()).try_for_each(|group| cluster.kinds.require_current(group))?;
    let made = |resource: &&Resource| rules.iter().any(|rule| rule.covers(&resource.group, &resource.plural));
    let searched = Vec::from_iter(cluster.kinds.all().filter(made).filter(|resource| resource.is_searchable()));
    let found = cluster.api.each(&searched, |resource| children(cluster, resource, options.namespace.as_deref()))?;
    let mut partial = Vec::new();
    for (resource, (evidence, is_whole)) in searched.iter().zip(found) {
        options.evidence.extend(evidence);
        partial.extend((!is_whole).then(|| resource.qualified()));
    }
    if !partial.is_empty() {
        let kinds = list(partial);
        options.assumptions.push(format!("The owners of {kinds} could not be listed across the whole cluster."));
    }
    if rules.iter().any(|rule| rule.covers("", "secrets")) {
        options.assumptions.push(
            "clusterfit reads no Secret, so an owner that has only Secrets goes unseen. Name it with --owner.".into(),
        );
    }
    Ok(())
}

/// With whether they come from the whole cluster, and not just from the namespace.
fn children(cluster: &Cluster, resource: &Resource, namespace: Option<&str>) -> Result<(Evidence, bool), Failure> {
    let mut evidence = Evidence::default();
    let mut read = |namespace| {
        let add = |child: WithMetadata| evidence.add(&resource.group, &resource.kind, &child);
        match cluster.api.list(&resource.collection(namespace), Detail::Metadata, "", add) {
            Err(failure) if failure.reason == Reason::Rejected => Ok(None),
            listed => if_visible(listed),
        }
    };
    let is_whole = read(None)?.is_some();
    if !is_whole && resource.namespaced {
        read(namespace)?;
    }
    Ok((evidence, is_whole))
}
