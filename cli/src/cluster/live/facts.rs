//! The objects that decide admission in some namespaces: SCCs, RBAC, the namespaces themselves, kinds and CSI drivers.
//! The volume claims there decide which cures are safe.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;
use clusterfit_policy::json::{Keys, Reader};
use clusterfit_policy::model::builtin_kinds::built_in_kinds;
use clusterfit_policy::model::grant::RBAC_GROUP;
use clusterfit_policy::model::namespace::{MODE_LABEL, Mode};
use clusterfit_policy::model::stock;
use clusterfit_policy::settings::{Platform, Settings};
use clusterfit_policy::text::{Shown, list};
use serde_json::{Value, json};

use super::connection::Cluster;
use crate::cluster::definition_of;
use crate::model::{File, Options, SeenInFull};
use crate::text::Source;
use crate::tools::api_server::{Detail, Reason, Resource, if_visible};

/// For more namespaces than this, one list of the whole cluster takes fewer requests than a list for each.
const FEW_NAMESPACES: usize = 4;
const SECURITY_GROUP: &str = "security.openshift.io";
pub const RANGE_ANNOTATION: &str = "openshift.io/sa.scc.uid-range";

pub struct Facts<'c> {
    cluster: &'c Cluster,
    namespaces: &'c BTreeSet<String>,
    /// The JSON of each object.
    objects: Vec<String>,
    assumptions: Vec<String>,
    /// The namespaces that the server says do not exist.
    pub missing: BTreeSet<String>,
    /// Those that are being deleted.
    pub terminating: BTreeSet<String>,
    /// Whether every role and binding that counts in these namespaces could be read.
    pub has_all_rbac: bool,
    seen_in_full: SeenInFull,
    has_ranges: bool,
    /// The values of our label on these namespaces.
    modes: Vec<Mode>,
    hidden_claims: BTreeSet<String>,
}

/// An object from the cluster, as if it were read from a file.
pub fn file_of(json: String) -> Result<File> {
    File::parse(Source::new("<cluster>", json))
}

pub fn mode_of(namespace: &Value) -> Option<Mode> {
    Reader::document(&namespace["metadata"]["labels"][MODE_LABEL].to_string(), Keys::SkipUnknown).ok()
}

impl<'c> Facts<'c> {
    fn none(cluster: &'c Cluster, namespaces: &'c BTreeSet<String>) -> Self {
        let (objects, assumptions, missing, seen_in_full, hidden_claims) = Default::default();
        Self {
            cluster,
            namespaces,
            objects,
            assumptions,
            missing,
            terminating: BTreeSet::new(),
            has_all_rbac: false,
            seen_in_full,
            has_ranges: false,
            modes: Vec::new(),
            hidden_claims,
        }
    }

    /// Adds the facts of further namespaces to options that have those of the cluster.
    pub fn add_namespaces(cluster: &'c Cluster, namespaces: &'c BTreeSet<String>, options: &mut Options) -> Result<()> {
        let mut facts = Self::none(cluster, namespaces);
        facts.read_namespaces()?;
        facts.read_local_rbac()?;
        facts.read_claims()?;
        options.existing.files.splice(0..0, facts.objects.into_iter().map(file_of).collect::<Result<Vec<_>>>()?);
        options.assumptions.extend(facts.assumptions);
        options.hidden_claims.extend(facts.hidden_claims);
        Ok(())
    }

    pub fn read(cluster: &'c Cluster, namespaces: &'c BTreeSet<String>) -> Result<Self> {
        let mut facts = Self::none(cluster, namespaces);
        facts.add_kinds();
        facts.read_namespaces()?;
        facts.read_rbac()?;
        facts.read_claims()?;
        facts.read_waiting_volumes()?;
        if cluster.platform == Platform::OpenShift {
            facts.seen_in_full.csi_drivers = facts.read_all("storage.k8s.io", "CSIDriver")?.is_some();
            // It is kept whole, since its status says which gates are on.
            let gates = cluster.object("config.openshift.io", "FeatureGate", None, "cluster")?;
            let networks = cluster.object("config.openshift.io", "Network", None, "cluster")?;
            facts.objects.extend(gates.into_iter().chain(networks).map(|object| object.to_string()));
            if facts.read_all(SECURITY_GROUP, "SecurityContextConstraints")?.is_none() {
                facts.assumptions.push(
                    "You may not list SCCs, so the cluster is taken to have its release's own, unchanged, and no others."
                        .into(),
                );
            }
        }
        Ok(facts)
    }

    /// As they will be once these namespaces are enforced.
    pub fn enforced(self) -> Self {
        Self { modes: vec![Mode::Enforce], ..self }
    }

    /// The cluster's objects go before those of `--cluster`, which so win.
    pub fn apply(mut self, options: &mut Options) -> Result<()> {
        self.read_policy(options)?;
        let files = self.objects.into_iter().map(file_of).collect::<Result<Vec<_>>>()?;
        options.existing.files.splice(0..0, files);
        options.seen_in_full = self.seen_in_full;
        options.assumptions.extend(self.assumptions);
        options.hidden_claims = self.hidden_claims;
        Ok(())
    }

    /// Items of a list come without their kind.
    pub(crate) fn add(&mut self, resource: &Resource, mut object: Value) {
        let Some(members) = object.as_object_mut() else { return };
        members.insert("apiVersion".into(), resource.api_version().into());
        members.insert("kind".into(), resource.kind.clone().into());
        members.remove("status");
        // Only on a Namespace does it matter who has set a field: the label syncer, or a person.
        if resource.is("", "Namespace") {
            self.has_ranges |= object["metadata"]["annotations"].get(RANGE_ANNOTATION).is_some();
            self.modes.extend(mode_of(&object));
            let name =
                object["metadata"]["name"].as_str().filter(|_| object["metadata"]["deletionTimestamp"].is_string());
            self.terminating.extend(name.map(str::to_owned));
        } else if let Some(metadata) = members.get_mut("metadata").and_then(Value::as_object_mut) {
            metadata.remove("managedFields");
            if let Some(annotations) = metadata.get_mut("annotations").and_then(Value::as_object_mut) {
                annotations.remove("kubectl.kubernetes.io/last-applied-configuration");
            }
        }
        self.objects.push(object.to_string());
    }

    /// Declares each served kind that the engine does not know, whether a CRD or an extension server is behind it.
    fn add_kinds(&mut self) {
        let known = HashSet::<_>::from_iter(built_in_kinds().map(|kind| (kind.group, kind.kind)));
        for resource in self.cluster.kinds.all().filter(|it| !known.contains(&(&*it.group, &*it.kind))) {
            let Resource { group, kind, plural, namespaced, versions, .. } = resource;
            let definition = definition_of(group, kind, plural, *namespaced, versions);
            self.objects.push(definition.to_string());
        }
    }

    /// The names of the objects of a cluster-scoped kind. None if they may not be listed.
    fn read_all(&mut self, group: &str, kind: &str) -> Result<Option<HashSet<String>>> {
        let cluster = self.cluster;
        let Some(resource) = cluster.kinds.find(group, kind)? else { return Ok(None) };
        let mut names = HashSet::new();
        let listed = cluster.api.list(&resource.collection(None), Detail::Whole, "", |object: Value| {
            names.extend(object["metadata"]["name"].as_str().map(str::to_owned));
            self.add(resource, object);
        });
        Ok(if_visible(listed)?.map(|()| names))
    }

    /// Lists the whole cluster if that is worth it and allowed, and keeps the objects whose `key` is one of our namespaces.
    fn read_at_once(&mut self, resource: &Resource, key: &str) -> Result<Option<HashSet<String>>> {
        let (cluster, namespaces, mut seen) = (self.cluster, self.namespaces, HashSet::new());
        if namespaces.len() <= FEW_NAMESPACES {
            return Ok(None);
        }
        let listed = cluster.api.list(&resource.collection(None), Detail::Whole, "", |object: Value| {
            if let Some(name) = object["metadata"][key].as_str().and_then(|name| namespaces.get(name)) {
                seen.insert(name.clone());
                self.add(resource, object);
            }
        });
        Ok(if_visible(listed)?.map(|()| seen))
    }

    fn read_namespaces(&mut self) -> Result<()> {
        let (cluster, resource) = (self.cluster, self.cluster.core("Namespace")?);
        if let Some(seen) = self.read_at_once(resource, "name")? {
            self.missing = self.namespaces.iter().filter(|name| !seen.contains(*name)).cloned().collect();
        } else {
            let mut hidden = Vec::new();
            for name in self.namespaces {
                match cluster.api.get(&resource.object(None, name)) {
                    Ok(namespace) => self.add(resource, namespace),
                    Err(failure) if failure.reason == Reason::Missing => drop(self.missing.insert(name.clone())),
                    Err(failure) if failure.reason == Reason::Forbidden => hidden.push(name),
                    Err(failure) => return Err(failure.into()),
                }
            }
            self.assume_of(hidden, |names| {
                format!("You may not read the namespace {names}, if it exists, so its range and labels are unknown.")
            });
        }
        self.assume_of(&self.missing.clone(), |names| format!("The namespace {names} does not exist yet."));
        Ok(())
    }

    /// A claim that exists may hold data, so its name is all that counts.
    fn read_claims(&mut self) -> Result<()> {
        let cluster = self.cluster;
        let Some(resource) = cluster.kinds.find("", "PersistentVolumeClaim")? else { return Ok(()) };
        self.seen_in_full.claims = true;
        if self.read_at_once(resource, "namespace")?.is_some() {
            return Ok(());
        }
        for name in &(self.namespaces - &self.missing) {
            let listed =
                cluster.api.list(&resource.collection(Some(name)), Detail::Metadata, "", |it| self.add(resource, it));
            self.hidden_claims.extend(if_visible(listed)?.is_none().then(|| name.clone()));
        }
        Ok(())
    }

    /// A new claim may be bound to one of these, as after a restore.
    fn read_waiting_volumes(&mut self) -> Result<()> {
        let cluster = self.cluster;
        let Some(resource) = cluster.kinds.find("", "PersistentVolume")? else { return Ok(()) };
        let listed = cluster.api.list(&resource.collection(None), Detail::Whole, "", |volume: Value| {
            if volume["status"]["phase"] != "Bound" {
                self.add(resource, volume);
            }
        });
        if_visible(listed)?;
        Ok(())
    }

    fn read_rbac(&mut self) -> Result<()> {
        let cluster = self.cluster;
        let has_roles = self.read_all(RBAC_GROUP, "ClusterRole")?.is_some();
        let bindings = self.read_all(RBAC_GROUP, "ClusterRoleBinding")?;
        self.withdraw_default_grants(bindings.as_ref())?;
        self.seen_in_full.roles = self.read_local_rbac()? && has_roles;
        self.has_all_rbac = self.seen_in_full.roles && bindings.is_some();
        if self.has_all_rbac || cluster.reviewer.may_ask_about_others("")? {
            return Ok(());
        }
        let mut unasked = Vec::new();
        for name in self.namespaces {
            if !cluster.reviewer.may_ask_about_others(name)? {
                unasked.push(name);
            }
        }
        if unasked.len() < self.namespaces.len() {
            self.assumptions.push(
                "You may not list the cluster's RBAC, so the cluster was asked what service accounts may do in their \
                 namespace. They are taken to have no cluster-wide rights."
                    .into(),
            );
        }
        self.assume_of(unasked, |names| {
            format!("You may not ask what others may do in {names}, so they are taken to have only the grants that you can see.")
        });
        Ok(())
    }

    /// Returns whether all of it could be read.
    fn read_local_rbac(&mut self) -> Result<bool> {
        let cluster = self.cluster;
        let mut is_whole = true;
        for kind in ["Role", "RoleBinding"] {
            let Some(resource) = cluster.kinds.find(RBAC_GROUP, kind)? else { continue };
            if self.read_at_once(resource, "namespace")?.is_some() {
                continue;
            }
            for name in self.namespaces {
                let path = resource.collection(Some(name));
                let listed = cluster.api.list(&path, Detail::Whole, "", |object| self.add(resource, object));
                is_whole &= if_visible(listed)?.is_some();
            }
        }
        Ok(is_whole)
    }

    /// The engine starts from OpenShift's bindings of the restricted SCCs to everyone, which an admin may have removed.
    fn withdraw_default_grants(&mut self, bindings: Option<&HashSet<String>>) -> Result<()> {
        for scc in stock::FOR_ALL.into_iter().filter(|_| self.cluster.platform == Platform::OpenShift) {
            let name = stock::cluster_role(scc);
            let is_bound = match bindings {
                Some(names) => names.contains(&name),
                None => self.cluster.reviewer.may("use", SECURITY_GROUP, "securitycontextconstraints", "", scc)?,
            };
            if !is_bound {
                let (version, metadata) = (format!("{RBAC_GROUP}/v1"), json!({ "name": name }));
                let to_nobody = json!({ "apiVersion": version, "kind": "ClusterRoleBinding", "metadata": metadata });
                self.objects.push(to_nobody.to_string());
            }
        }
        Ok(())
    }

    /// On plain Kubernetes, pods meet profiles only if our policy is there.
    fn read_policy(&mut self, options: &mut Options) -> Result<()> {
        let pods = &mut options.settings.pods;
        if self.cluster.platform == Platform::OpenShift || pods.profiles.is_some() {
            return Ok(());
        }
        let installed = |name| -> Result<Option<Settings>> {
            let policy = self.cluster.object("policies.kubewarden.io", "ClusterAdmissionPolicy", None, name)?;
            Ok(policy.and_then(|policy| Settings::parse(&policy["spec"]["settings"].to_string()).ok()))
        };
        let enforces_new = !self.missing.is_empty()
            && installed("clusterfit-namespaces")?.is_some_and(|it| it.namespaces.mode == Some(Mode::Enforce));
        let is_enforced = enforces_new || self.modes.contains(&Mode::Enforce);
        // A policy of the second name goes by no label.
        let by_label = installed("clusterfit-pods-enforce")?;
        let is_left_out = !is_enforced && (by_label.is_some() || !self.modes.is_empty());
        let policy =
            by_label.filter(|_| is_enforced).map_or_else(|| installed("clusterfit-pods"), |it| Ok(Some(it)))?;
        match policy.map(|settings| settings.pods) {
            Some(installed) if installed.action.enforces() || is_enforced => {
                (pods.profiles, pods.usable_by_all) = (installed.profiles, installed.usable_by_all);
                (pods.default_range, pods.repairs) = (installed.default_range, pods.repairs.take().or(installed.repairs));
                pods.images.users.extend(installed.images.users);
            }
            None if is_enforced || (self.has_ranges && !is_left_out) => self.assumptions.push(
                "This is not OpenShift, and no clusterfit policy could be read, so one is taken to enforce its default \
                 profiles. --settings names others."
                    .into(),
            ),
            _ => {
                options.has_profiles = false;
                self.assumptions.push(
                    "This is not OpenShift and shows no sign of an enforcing clusterfit policy, so no SCC applies here.".into(),
                );
            }
        }
        Ok(())
    }

    fn assume_of<'n>(&mut self, namespaces: impl IntoIterator<Item = &'n String>, sentence: impl Fn(String) -> String) {
        let names = Vec::from_iter(namespaces.into_iter().map(|name| Shown(name)));
        self.assumptions.extend((!names.is_empty()).then(|| sentence(list(names))));
    }
}
