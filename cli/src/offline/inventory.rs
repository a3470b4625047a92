//! Which namespace each object lands in, and what resource it is.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;
use clusterfit_policy::cluster::Crd;
use clusterfit_policy::owners::{built_in_kinds, regular_plural};
use clusterfit_policy::settings::OwnerKind;

use super::service_accounts_in;
use crate::input::{Input, Manifest, Stage};

/// Stands for the namespace of objects that name none, where nothing hints at one.
pub const UNNAMED_NAMESPACE: &str = "my-namespace";

pub struct ClusterObject<'m> {
    pub manifest: &'m Manifest,
    /// None if the object is cluster-scoped.
    pub namespace: Option<String>,
    pub stage: Stage,
}

#[derive(Clone)]
pub struct Resource {
    pub plural: String,
    pub namespaced: bool,
}

pub struct Inventory<'m> {
    /// Those that exist already, then the input's.
    pub objects: Vec<ClusterObject<'m>>,
    /// Where objects without a namespace go.
    pub home: String,
    /// By group and kind.
    pub resources: HashMap<(String, String), Resource>,
}

impl<'m> Inventory<'m> {
    pub fn new(existing: &'m Input, input: &'m Input, namespace: Option<&str>, stated: &[OwnerKind]) -> Result<Self> {
        let home = namespace.map(str::to_owned).or_else(|| implied_namespace(input));
        let mut placement =
            Self { objects: Vec::new(), home: home.unwrap_or(UNNAMED_NAMESPACE.into()), resources: HashMap::new() };
        let mut declare = |group: &str, kind: &str, plural: &str, namespaced| {
            placement
                .resources
                .insert((group.to_owned(), kind.to_owned()), Resource { plural: plural.to_owned(), namespaced });
        };
        for manifest in existing.manifests().chain(input.manifests()) {
            if manifest.identity.is("apiextensions.k8s.io", "CustomResourceDefinition") {
                let crd: Crd = manifest.parse()?;
                declare(crd.group(), crd.kind(), crd.plural(), crd.is_namespaced());
            }
        }
        stated
            .iter()
            .for_each(|kind| declare(&kind.api_group, &kind.kind, &kind.plural, kind.namespaced.unwrap_or(true)));
        built_in_kinds().for_each(|kind| declare(kind.group, kind.kind, &kind.plural(), kind.namespaced));

        let existing = existing.manifests().map(|manifest| (manifest, Stage::Existing));
        for (manifest, stage) in existing.chain(input.manifests().map(|manifest| (manifest, manifest.stage))) {
            let identity = &manifest.identity;
            let namespace = identity.namespace.clone().unwrap_or_else(|| placement.home.clone());
            let namespace = placement.resource(identity.group(), &identity.kind).namespaced.then_some(namespace);
            placement.objects.push(ClusterObject { manifest, namespace, stage });
        }
        Ok(placement)
    }

    /// A kind that nothing declares is taken to be namespaced, with a regular plural.
    pub fn resource(&self, group: &str, kind: &str) -> Resource {
        let declared = self.resources.get(&(group.to_owned(), kind.to_owned())).cloned();
        declared.unwrap_or_else(|| Resource { plural: regular_plural(kind), namespaced: true })
    }

    /// The input's objects, with their positions.
    pub fn incoming(&self) -> impl Iterator<Item = (usize, &ClusterObject<'m>)> {
        self.objects.iter().enumerate().filter(|(_, placed)| placed.stage != Stage::Existing)
    }
}

/// Manifests often leave the namespace off a service account, yet must name one where they bind it.
fn implied_namespace(input: &Input) -> Option<String> {
    let without_namespace =
        input.manifests().map(|manifest| &manifest.identity).filter(|identity| identity.namespace.is_none());
    let accounts: HashSet<&str> = without_namespace
        .filter(|identity| identity.is("", "ServiceAccount"))
        .map(|identity| identity.name.as_str())
        .collect();
    let mut votes: BTreeMap<String, usize> = BTreeMap::new();
    for subject in input.manifests().flat_map(service_accounts_in) {
        if !subject.namespace.is_empty() && accounts.contains(subject.name.as_str()) {
            *votes.entry(subject.namespace).or_default() += 1;
        }
    }
    votes.into_iter().max_by_key(|(_, votes)| *votes).map(|(namespace, _)| namespace)
}
