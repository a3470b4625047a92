//! Every object: which namespace it lands in, when, and what it tells about the cluster.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::OnceLock;

use anyhow::Result;
use clusterfit_policy::Crd;
use clusterfit_policy::model::builtin_kinds::built_in_kinds;
use clusterfit_policy::model::kinds::regular_plural;
use clusterfit_policy::settings::OwnerKind;
use rayon::prelude::*;
use serde_json::{Value, json};

use super::facts::{Fact, Surroundings};
use super::home::{HELM_PLACEHOLDER, Homes};
use crate::model::{Input, Manifest, Role, Stage};

/// Cluster-scoped kinds under the names that older manifests for OpenShift use.
const OLD_CLUSTER_KINDS: [(&str, &str, &str); 5] = [
    ("authorization.openshift.io", "ClusterRole", "clusterroles"),
    ("authorization.openshift.io", "ClusterRoleBinding", "clusterrolebindings"),
    ("", "ClusterRole", "clusterroles"),
    ("", "ClusterRoleBinding", "clusterrolebindings"),
    ("", "SecurityContextConstraints", "securitycontextconstraints"),
];

/// A manifest as the cluster would hold it.
#[derive(Clone)]
pub struct ClusterObject<'m> {
    pub manifest: &'m Manifest,
    /// None if the object is cluster-scoped.
    pub namespace: Option<String>,
    pub stage: Stage,
}

/// The group, kind, namespace and name.
pub type Key<'k> = (&'k str, &'k str, Option<&'k str>, &'k str);

impl ClusterObject<'_> {
    pub fn key(&self) -> Key<'_> {
        let identity = &self.manifest.identity;
        (identity.group(), &identity.kind, self.namespace.as_deref(), &identity.name)
    }
}

#[derive(Clone)]
pub struct Resource {
    pub plural: String,
    pub namespaced: bool,
    /// Whether its CRD has a place for the settings of a pod.
    pub has_pod_schema: bool,
}

/// The least that declares a kind which is known to be served, but whose own definition has not been read.
pub fn definition_of(group: &str, kind: &str, plural: &str, is_namespaced: bool, versions: &[String]) -> Value {
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": { "name": format!("{plural}.{group}").trim_end_matches('.') },
        "spec": {
            "group": group,
            "names": { "kind": kind, "plural": plural },
            "scope": if is_namespaced { "Namespaced" } else { "Cluster" },
            "versions": Vec::from_iter(versions.iter().map(|name| json!({ "name": name, "served": true }))),
        },
    })
}

pub struct Inventory<'m> {
    /// Those that exist already, then the input's.
    pub objects: Vec<ClusterObject<'m>>,
    /// Where objects without a namespace go.
    pub home: String,
    /// By group and kind.
    pub resources: HashMap<(String, String), Resource>,
    /// By the position of their object.
    pub facts: BTreeMap<usize, Fact>,
    /// Whether some of the existing objects are grants that a cluster admin has yet to apply.
    pub has_new_grants: bool,
    /// The kind, namespace and name of each object of the input.
    brought: OnceLock<HashSet<[String; 3]>>,
}

impl<'m> Inventory<'m> {
    pub fn new(existing: &'m Input, input: &'m Input, namespace: Option<&str>, stated: &[OwnerKind]) -> Result<Self> {
        let granted = input.files.iter().filter(|file| file.role == Role::Granted).flat_map(|file| &file.manifests);
        let stored = existing.manifests().chain(granted).map(|manifest| (manifest, Stage::Existing));
        let manifests = Vec::from_iter(stored.chain(in_helms_order(input)));
        let crds = read_each(&manifests, |(manifest, _)| {
            let is_crd = manifest.identity.is("apiextensions.k8s.io", "CustomResourceDefinition");
            is_crd.then(|| Ok((manifest.parse::<Crd>()?, has_pod_schema(&manifest.json)))).transpose()
        })?;
        let homes = Homes::new(input, namespace);
        let mut inventory = Self {
            objects: Vec::with_capacity(manifests.len()),
            home: homes.general.clone(),
            resources: resources(crds.values(), stated),
            facts: crds.into_iter().map(|(position, (crd, _))| (position, Fact::Crd(crd.into()))).collect(),
            has_new_grants: input.files.iter().any(|file| file.role == Role::Granted),
            brought: OnceLock::new(),
        };
        let behind_placeholder =
            |manifest, stage| homes.behind_placeholder(manifest).filter(|_| stage != Stage::Existing);
        for (manifest, stage) in manifests {
            let identity = &manifest.identity;
            let namespace = match identity.namespace.as_deref() {
                Some(HELM_PLACEHOLDER) => behind_placeholder(manifest, stage).unwrap_or(HELM_PLACEHOLDER),
                named => named.unwrap_or_else(|| homes.of(manifest)),
            };
            let is_namespaced = inventory.resource(identity.group(), &identity.kind).namespaced;
            inventory.objects.push(ClusterObject {
                manifest,
                namespace: is_namespaced.then(|| namespace.to_owned()),
                stage,
            });
        }
        let mut facts = read_each(&inventory.objects, |ClusterObject { manifest, namespace, stage }| {
            let surroundings = Surroundings {
                namespace: namespace.as_deref(),
                home: homes.of(manifest),
                behind_placeholder: behind_placeholder(manifest, *stage),
            };
            match Fact::read(manifest, *stage, &surroundings)? {
                // No cluster holds such an SCC, so the file that says so is wrong.
                Some(Fact::Scc(Err(error))) if *stage == Stage::Existing => Err(manifest.error(&error)),
                fact => Ok(fact),
            }
        })?;
        inventory.facts.append(&mut facts);
        Ok(inventory)
    }

    /// A kind that nothing declares is taken to be namespaced, with a regular plural.
    pub fn resource(&self, group: &str, kind: &str) -> Resource {
        let declared = self.resources.get(&(group.to_owned(), kind.to_owned())).cloned();
        declared.unwrap_or_else(|| Resource { plural: regular_plural(kind), namespaced: true, has_pod_schema: false })
    }

    /// The input's objects, with their positions.
    pub fn incoming(&self) -> impl Iterator<Item = (usize, &ClusterObject<'m>)> {
        self.objects.iter().enumerate().filter(|(_, object)| object.stage != Stage::Existing)
    }

    /// The objects that the cluster has already.
    pub fn stored(&self) -> HashMap<Key<'_>, &'m Manifest> {
        let existing = self.objects.iter().filter(|object| object.stage == Stage::Existing);
        existing.map(|object| (object.key(), object.manifest)).collect()
    }

    /// Whether the input has this object.
    pub fn brings(&self, kind: &str, namespace: Option<&str>, name: &str) -> bool {
        let key = |kind: &str, namespace: Option<&str>, name: &str| {
            [kind, namespace.unwrap_or_default(), name].map(str::to_owned)
        };
        let of_object = |(_, ClusterObject { manifest, namespace, .. }): (usize, &ClusterObject<'_>)| {
            key(&manifest.identity.kind, namespace.as_deref(), &manifest.identity.name)
        };
        self.brought.get_or_init(|| self.incoming().map(of_object).collect()).contains(&key(kind, namespace, name))
    }

    /// Each fact with its object and that object's position.
    pub fn each_fact(&self) -> impl Iterator<Item = (usize, &ClusterObject<'m>, &Fact)> {
        self.facts.iter().map(|(position, fact)| (*position, &self.objects[*position], fact))
    }
}

/// The input's objects, each hook with its turn.
fn in_helms_order(input: &Input) -> impl Iterator<Item = (&Manifest, Stage)> {
    fn order(manifest: &Manifest) -> Option<impl Ord> {
        manifest.stage.hook_order(&manifest.identity.name, &manifest.identity.kind)
    }
    let hooks = Vec::from_iter(BTreeSet::from_iter(input.manifests().filter_map(order)));
    let incoming = input.files.iter().filter(|file| file.role != Role::Granted).flat_map(|file| &file.manifests);
    incoming.map(move |manifest| {
        let turn = order(manifest).and_then(|order| hooks.binary_search(&order).ok());
        (manifest, manifest.stage.in_turn(turn.unwrap_or_default()))
    })
}

/// Reads in parallel, and fails with the first error in the order of the input.
fn read_each<I: Sync, T: Send>(
    items: &[I],
    read: impl Fn(&I) -> Result<Option<T>> + Sync,
) -> Result<BTreeMap<usize, T>> {
    let results = items.par_iter().enumerate().filter_map(|(position, item)| Some((position, read(item).transpose()?)));
    results.collect::<Vec<_>>().into_iter().map(|(position, result)| Ok((position, result?))).collect()
}

fn has_pod_schema(crd: &str) -> bool {
    crd.contains("ecurityContext\":") || crd.contains("\"tolerations\":")
}

/// Each CRD comes with whether it has a pod's schema.
fn resources<'c>(
    crds: impl Iterator<Item = &'c (Crd, bool)>,
    stated: &[OwnerKind],
) -> HashMap<(String, String), Resource> {
    let mut resources = HashMap::new();
    let mut declare = |group: &str, kind: &str, plural: &str, namespaced, has_pod_schema| {
        let resource = Resource { plural: plural.to_owned(), namespaced, has_pod_schema };
        resources.insert((group.to_owned(), kind.to_owned()), resource);
    };
    crds.for_each(|(crd, has_pods)| declare(crd.group(), crd.kind(), crd.plural(), crd.is_namespaced(), *has_pods));
    for kind in stated {
        declare(&kind.api_group, &kind.kind, &kind.plural, kind.namespaced.unwrap_or(true), false);
    }
    OLD_CLUSTER_KINDS.into_iter().for_each(|(group, kind, plural)| declare(group, kind, plural, false, false));
    built_in_kinds().for_each(|kind| declare(kind.group, kind.kind, &kind.plural(), kind.namespaced, false));
    resources
}
