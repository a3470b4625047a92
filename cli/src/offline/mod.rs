//! A cluster that consists of objects from files. The command judges against it, and `host/` serves it to the module.

mod inventory;
mod objects;
mod rbac;
mod world;

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use clusterfit_policy::cluster::{Access, Cause, Cluster, Crd, Freshness, Lookup, LookupError, Namespace, Source};
use clusterfit_policy::grant::RBAC_GROUP;
use clusterfit_policy::pods::ImageUser;
use clusterfit_policy::pods::profile::{Scc, builtin};

pub use inventory::{ClusterObject, Inventory, UNNAMED_NAMESPACE};
pub use objects::service_accounts_in;
pub use rbac::{BoundRule, Rbac};
pub use world::World;

pub use crate::access::Question;
use crate::input::Stage;

/// The name that [`ClusterObject`] had in 0.1.0.
pub type Placed<'m> = ClusterObject<'m>;

/// The name that [`Inventory`] had in 0.1.0.
pub type Placement<'m> = Inventory<'m>;

struct Stored<T> {
    facts: T,
    stage: Stage,
}

type Store<T> = BTreeMap<String, Stored<T>>;

pub struct OfflineCluster {
    pub rbac: Rbac,
    namespaces: Store<Namespace>,
    sccs: Store<Scc>,
    crds: Store<Crd>,
    json: BTreeMap<Source, BTreeMap<String, Arc<str>>>,
}

impl OfflineCluster {
    /// Of two objects with one name the later wins, but a Namespace keeps a range that it already has.
    pub fn new(placement: &Inventory<'_>) -> Result<Self> {
        let (namespaces, sccs, crds, json) = Default::default();
        let mut cluster = Self { rbac: Rbac::stock(), namespaces, sccs, crds, json };
        for (position, placed) in placement.objects.iter().enumerate() {
            let identity = &placed.manifest.identity;
            match (identity.group(), identity.kind.as_str()) {
                (RBAC_GROUP, "Role" | "ClusterRole") => cluster.rbac.add_role(placed, position)?,
                (RBAC_GROUP, "RoleBinding" | "ClusterRoleBinding") => {
                    cluster.rbac.add_binding(placed, &placement.home)?
                }
                ("security.openshift.io" | "", "SecurityContextConstraints") => {
                    store(&mut cluster.sccs, placed, placed.manifest.parse()?);
                    cluster.keep_json(Source::Sccs, placed);
                }
                ("apiextensions.k8s.io", "CustomResourceDefinition") => {
                    store(&mut cluster.crds, placed, placed.manifest.parse()?);
                    cluster.keep_json(Source::Crds, placed);
                }
                ("", "Namespace") => {
                    let namespace: Namespace = placed.manifest.parse()?;
                    let ranges = namespace.ranges.or(cluster.namespace(&identity.name).ranges);
                    store(&mut cluster.namespaces, placed, Namespace { ranges, ..namespace });
                    cluster.keep_json(Source::Namespaces, placed);
                }
                _ => {}
            }
        }
        Ok(cluster)
    }

    fn keep_json(&mut self, source: Source, ClusterObject { manifest, .. }: &ClusterObject<'_>) {
        self.json.entry(source).or_default().insert(manifest.identity.name.clone(), manifest.json.clone());
    }

    /// The JSON of the stored objects of a kind that the policy reads.
    pub fn objects(&self, source: Source) -> Vec<&str> {
        self.json.get(&source).into_iter().flat_map(BTreeMap::values).map(AsRef::as_ref).collect()
    }

    pub fn object(&self, source: Source, name: &str) -> Option<&str> {
        self.json.get(&source)?.get(name).map(AsRef::as_ref)
    }

    /// A namespace that is in no file exists all the same, with a range that nobody knows.
    pub fn namespace(&self, name: &str) -> Namespace {
        self.namespaces
            .get(name)
            .map_or_else(|| Namespace { name: name.to_owned(), ..Namespace::default() }, |stored| stored.facts.clone())
    }

    pub fn at(&self, stage: Stage) -> impl Cluster {
        View { cluster: self, stage }
    }
}

fn store<T>(store: &mut Store<T>, placed: &ClusterObject<'_>, facts: T) {
    let name = &placed.manifest.identity.name;
    let stage = store.get(name).map_or(placed.stage, |earlier| earlier.stage.min(placed.stage));
    store.insert(name.clone(), Stored { facts, stage });
}

struct View<'c> {
    cluster: &'c OfflineCluster,
    stage: Stage,
}

impl Cluster for View<'_> {
    fn namespace(&self, name: &str, _: Freshness) -> Lookup<Namespace> {
        Ok(self.cluster.namespace(name))
    }

    fn namespaces(&self) -> Lookup<Vec<Namespace>> {
        Ok(self.cluster.namespaces.values().map(|stored| stored.facts.clone()).collect())
    }

    fn sccs(&self) -> Lookup<Vec<Scc>> {
        let installed = self.cluster.sccs.values().filter(|stored| stored.stage <= self.stage);
        Ok(builtin::all().chain(installed.map(|stored| stored.facts.clone())).collect())
    }

    fn crd(&self, name: &str) -> Lookup<Option<Crd>> {
        Ok(self.cluster.crds.get(name).map(|stored| stored.facts.clone()))
    }

    fn crds(&self) -> Lookup<Vec<Crd>> {
        Ok(self.cluster.crds.values().map(|stored| stored.facts.clone()).collect())
    }

    fn can_i(&self, Access { user, permission, name }: &Access, _: Freshness) -> Lookup<bool> {
        let question = Question {
            user,
            verb: permission.verb.as_str(),
            group: &permission.group,
            resource: &permission.rule_resource(),
            namespace: permission.namespace.as_deref().unwrap_or_default(),
            name: name.as_deref().unwrap_or_default(),
        };
        Ok(self.cluster.rbac.allows(question, self.stage))
    }

    fn image_user(&self, image: &str) -> Lookup<ImageUser> {
        Err(LookupError::new(Source::Registry, image, Cause::NoCluster))
    }
}
