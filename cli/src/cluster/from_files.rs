//! The namespaces, SCCs, CRDs, CSI drivers and RBAC that the objects add up to.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use anyhow::Result;
use clusterfit_policy::model::stock;
use clusterfit_policy::settings::Platform;
use clusterfit_policy::{Crd, Namespace, Release, Scc, Source};

use super::facts::Fact;
use super::inventory::{ClusterObject, Inventory};
use super::lifetime::{Lifetime, Version, with_lifetimes};
use super::namespace::DeclaredNamespace;
use super::rbac::{Definition, Rbac, stock_bindings, stock_roles};
use super::sccs;
use crate::model::{Labels, Stage};

pub struct OfflineCluster {
    pub rbac: Rbac,
    /// Whether a FeatureGate has Pod Security refuse pods by default, which no release does by itself.
    pub enforces_pod_security: bool,
    pub(super) namespaces: BTreeMap<Box<str>, Arc<DeclaredNamespace>>,
    pub(super) crds: BTreeMap<String, Crd>,
    /// By group.
    pub(super) crd_names: HashMap<String, Vec<String>>,
    sccs: Vec<(Scc, Lifetime)>,
    csi_drivers: HashMap<String, Labels>,
    /// The namespace and name of each service account that mounts no token.
    pub(super) tokenless_accounts: BTreeSet<(String, String)>,
    /// Of the SCCs and CRDs.
    json: BTreeMap<Source, BTreeMap<String, Arc<str>>>,
}

impl OfflineCluster {
    /// Plain Kubernetes with the roles that `deploy/` installs, and with all of these objects.
    pub fn new(inventory: &Inventory<'_>) -> Result<Self> {
        Ok(Self::build(inventory, Platform::Kubernetes, Release::default(), &BTreeSet::new()))
    }

    /// Of two objects with one name the later wins, but a Namespace keeps its range and the labels that it has.
    pub(super) fn build(
        inventory: &Inventory<'_>,
        platform: Platform,
        release: Release,
        left_out: &BTreeSet<usize>,
    ) -> Self {
        let preinstalled =
            if platform == Platform::OpenShift { sccs::preinstalled(inventory, release) } else { Vec::new() };
        let scc_version = |scc: Scc, stage| Version { name: Some(scc.name.as_ref().to_owned()), stage, value: scc };
        let mut scc_versions = Vec::from_iter(preinstalled.into_iter().map(|scc| scc_version(scc, Stage::Existing)));
        let has_stock_role = |name: &&'static str| {
            stock::in_release(name, release).is_some() || sccs::stored_names(inventory).any(|stored| stored == *name)
        };
        let mut roles = stock_roles(platform, &Vec::from_iter(stock::NAMES.into_iter().filter(has_stock_role)));
        let mut bindings = stock_bindings(platform);
        let mut namespaces: BTreeMap<Box<str>, Arc<DeclaredNamespace>> = BTreeMap::new();
        let (mut crds, mut csi_drivers, mut tokenless_accounts) = (BTreeMap::new(), HashMap::new(), BTreeSet::new());
        let mut json: BTreeMap<Source, BTreeMap<String, Arc<str>>> = BTreeMap::new();
        let mut is_enforcing = false;

        for (position, object, fact) in inventory.each_fact().filter(|(position, ..)| !left_out.contains(position)) {
            let name = || object.manifest.identity.name.clone();
            let mut keep_json = |source| json.entry(source).or_default().insert(name(), object.manifest.json.clone());
            match fact {
                Fact::Role(role) => roles.push(definition(object, position, role)),
                Fact::Binding(binding) => bindings.push(definition(object, position, binding)),
                Fact::Scc(Ok(scc)) => {
                    scc_versions.push(scc_version(Scc::clone(scc), object.stage));
                    keep_json(Source::Sccs);
                }
                Fact::Crd(crd) => {
                    crds.insert(name(), Crd::clone(crd));
                    keep_json(Source::Crds);
                }
                Fact::Namespace(namespace) => {
                    let apply = |earlier: &mut Arc<DeclaredNamespace>| Arc::make_mut(earlier).apply(namespace);
                    namespaces.entry(name().into()).and_modify(apply).or_insert_with(|| namespace.clone());
                }
                Fact::CsiDriver(metadata) => {
                    csi_drivers.entry(name()).or_insert_with(Labels::new).extend(metadata.labels.clone());
                }
                Fact::ServiceAccount { mounts_token } => {
                    let account = (object.namespace.clone().unwrap_or_default(), name());
                    if *mounts_token {
                        tokenless_accounts.remove(&account)
                    } else {
                        tokenless_accounts.insert(account)
                    };
                }
                Fact::FeatureGate { enforces_pod_security } => is_enforcing = *enforces_pod_security,
                Fact::Scc(Err(_)) => {}
            }
        }
        let mut crd_names: HashMap<String, Vec<String>> = HashMap::new();
        for (name, crd) in &crds {
            crd_names.entry(crd.group().to_owned()).or_default().push(name.clone());
        }
        Self {
            crd_names,
            enforces_pod_security: is_enforcing,
            rbac: Rbac::new(roles, bindings),
            namespaces,
            crds,
            sccs: with_lifetimes(scc_versions),
            csi_drivers,
            tokenless_accounts,
            json,
        }
    }

    /// The JSON of the stored objects of a kind that the policy reads.
    pub fn objects(&self, source: Source) -> Vec<&str> {
        match source {
            Source::Namespaces => self.namespaces.values().map(|declared| &*declared.json).collect(),
            _ => self.json.get(&source).into_iter().flat_map(BTreeMap::values).map(AsRef::as_ref).collect(),
        }
    }

    pub fn object(&self, source: Source, name: &str) -> Option<&str> {
        match source {
            Source::Namespaces => Some(&self.namespaces.get(name)?.json),
            _ => Some(self.json.get(&source)?.get(name)?),
        }
    }

    /// A namespace that is in no file exists all the same, with a range that nobody knows.
    pub fn namespace(&self, name: &str) -> Namespace {
        let declared = self.namespaces.get(name).map(|declared| declared.named(name));
        declared.unwrap_or_else(|| Namespace { name: name.to_owned(), ..Namespace::default() })
    }

    pub fn declared_namespace(&self, name: &str) -> Option<&DeclaredNamespace> {
        self.namespaces.get(name).map(AsRef::as_ref)
    }

    /// The SCCs that exist every time that an object of this stage is created.
    pub fn sccs_at(&self, stage: Stage) -> impl Iterator<Item = &Scc> {
        let exists = move |lifetime: &Lifetime| stage.moments().all(|moment| lifetime.includes(moment));
        self.sccs.iter().filter(move |(_, lifetime)| exists(lifetime)).map(|(scc, _)| scc)
    }

    /// The versions at which a CRD serves this kind. There are none if no CRD declares it.
    pub fn versions_of(&self, group: &str, kind: &str) -> Vec<&str> {
        let crds = self.crd_names.get(group).into_iter().flatten().map(|name| &self.crds[name]);
        crds.filter(|crd| crd.kind() == kind).flat_map(Crd::served_versions).collect()
    }

    /// None if no file has this CSIDriver.
    pub fn csi_driver_labels(&self, name: &str) -> Option<&Labels> {
        self.csi_drivers.get(name)
    }
}

fn definition<T>(object: &ClusterObject<'_>, position: usize, content: &Arc<T>) -> Definition<T> {
    let name = &object.manifest.identity.name;
    // The prefix in `generateName` ends in a dash, and the server completes it anew for each object.
    let name = Some(name.clone()).filter(|name| !name.is_empty() && !name.ends_with('-'));
    let namespace = object.namespace.clone();
    Definition { namespace, name, stage: object.stage, position: Some(position), content: content.clone() }
}
