//! The kinds that a cluster serves. Everyone who is logged in may ask, so nobody needs to list CRDs.

use std::collections::{BTreeMap, BTreeSet};

use clusterfit_policy::model::builtin_kinds::built_in_kinds;
use clusterfit_policy::text::Shown;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{APIGroup, APIResourceList};
use kube::core::discovery::v2::{ACCEPT_AGGREGATED_DISCOVERY_V2, APIGroupDiscovery};
use serde::Deserialize;

use super::failure::{Failure, Reason};
use super::requests::{Api, encoded};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Resource {
    pub group: String,
    pub kind: String,
    pub plural: String,
    /// The preferred one comes first.
    pub versions: Vec<String>,
    pub namespaced: bool,
    short_names: Vec<String>,
    verbs: Vec<String>,
}

impl Resource {
    pub fn api_versions(&self) -> impl Iterator<Item = String> {
        self.versions.iter().map(|version| api_version(&self.group, version))
    }

    pub fn api_version(&self) -> String {
        self.api_versions().next().unwrap_or_default()
    }

    /// Where its objects are in this namespace, or in all of them.
    pub fn collection(&self, namespace: Option<&str>) -> String {
        let within = namespace.filter(|_| self.namespaced).map(|name| format!("/namespaces/{}", encoded(name)));
        format!("{}{}/{}", root(&self.group, &self.versions[0]), within.unwrap_or_default(), self.plural)
    }

    pub fn object(&self, namespace: Option<&str>, name: &str) -> String {
        format!("{}/{}", self.collection(namespace), encoded(name))
    }

    /// As kubectl takes it and the API server words it: `deployments.apps`.
    pub fn qualified(&self) -> String {
        if self.group.is_empty() { self.plural.clone() } else { format!("{}.{}", self.plural, self.group) }
    }

    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.group == group && self.kind == kind
    }

    /// Even a Secret's metadata may hold its data, in kubectl's annotation. OpenShift's OAuth objects are credentials too.
    pub fn is_secret(&self) -> bool {
        self.is("", "Secret") || self.group == "oauth.openshift.io"
    }

    /// Whether it holds stored objects that may own or be owned, and that we may look at.
    pub fn is_searchable(&self) -> bool {
        // These show the objects of another kind under a second name.
        const VIEWS: [&str; 2] = ["authorization.openshift.io", "project.openshift.io"];
        let is_stored = ["list", "watch", "delete"].iter().all(|verb| self.verbs.iter().any(|served| served == verb));
        is_stored && !self.is_secret() && self.plural != "events" && !VIEWS.contains(&self.group.as_str())
    }
}

fn api_version(group: &str, version: &str) -> String {
    if group.is_empty() { version.to_owned() } else { format!("{group}/{version}") }
}

fn root(group: &str, version: &str) -> String {
    if group.is_empty() { format!("/api/{version}") } else { format!("/apis/{group}/{version}") }
}

/// What `/api` and `/apis` answer: `items` if the server has aggregated discovery, and otherwise one of the others.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Index {
    items: Vec<APIGroupDiscovery>,
    versions: Vec<String>,
    groups: Vec<APIGroup>,
}

pub struct Discovery {
    /// By group and kind, so the core group comes first.
    resources: BTreeMap<(String, String), Resource>,
    /// The groups and versions whose server does not answer. What they serve is unknown.
    stale: BTreeSet<(String, String)>,
}

impl Discovery {
    pub fn read(api: &Api) -> Result<Self, Failure> {
        let mut discovery = Self { resources: BTreeMap::new(), stale: BTreeSet::new() };
        for path in ["/api", "/apis"] {
            let Index { items, versions, groups } = api.get_as(ACCEPT_AGGREGATED_DISCOVERY_V2, path)?;
            items.into_iter().for_each(|group| discovery.add_aggregated(group));
            let named = groups.iter().flat_map(|group| group.versions.iter().map(|it| (&*group.name, &*it.version)));
            let versions = Vec::from_iter(versions.iter().map(|version| ("", &**version)).chain(named));
            let lists = api.each(&versions, |(group, version)| match api.get(&root(group, version)) {
                // An extension's server is down, such as the one for metrics.
                Err(failure) if failure.reason == Reason::Rejected => Ok(None),
                result => result.map(Some),
            })?;
            for ((group, version), list) in versions.into_iter().zip(lists) {
                match list {
                    Some(list) => discovery.add_list(group, version, list),
                    None => drop(discovery.stale.insert((group.to_owned(), version.to_owned()))),
                }
            }
        }
        Ok(discovery)
    }

    fn add_aggregated(&mut self, APIGroupDiscovery { metadata, versions }: APIGroupDiscovery) {
        let group = metadata.and_then(|metadata| metadata.name).unwrap_or_default();
        for version in versions {
            if version.freshness.as_deref() == Some("Stale") {
                self.stale.insert((group.clone(), version.version.unwrap_or_default()));
                continue;
            }
            for served in version.resources {
                self.add(Resource {
                    group: group.clone(),
                    kind: served.response_kind.and_then(|kind| kind.kind).unwrap_or_default(),
                    plural: served.resource.unwrap_or_default(),
                    versions: vec![version.version.clone().unwrap_or_default()],
                    namespaced: served.scope.as_deref() == Some("Namespaced"),
                    short_names: served.short_names,
                    verbs: served.verbs,
                });
            }
        }
    }

    fn add_list(&mut self, group: &str, version: &str, list: APIResourceList) {
        for served in list.resources.into_iter().filter(|served| !served.name.contains('/')) {
            self.add(Resource {
                group: group.to_owned(),
                kind: served.kind,
                plural: served.name,
                versions: vec![version.to_owned()],
                namespaced: served.namespaced,
                short_names: served.short_names.unwrap_or_default(),
                verbs: served.verbs,
            });
        }
    }

    fn add(&mut self, resource: Resource) {
        match self.resources.get_mut(&(resource.group.clone(), resource.kind.clone())) {
            _ if resource.kind.is_empty() => {}
            Some(known) if known.plural == resource.plural => known.versions.extend(resource.versions),
            // OpenShift serves Templates as `processedtemplates` too, which can only be created.
            Some(known) if known.verbs.len() >= resource.verbs.len() => {}
            _ => drop(self.resources.insert((resource.group.clone(), resource.kind.clone()), resource)),
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &Resource> {
        self.resources.values()
    }

    /// None if the cluster does not serve the kind. It fails if the cluster cannot tell.
    pub fn find(&self, group: &str, kind: &str) -> Result<Option<&Resource>, Failure> {
        match self.resources.get(&(group.to_owned(), kind.to_owned())) {
            None => self.require_current(group).map(|()| None),
            found => Ok(found),
        }
    }

    pub fn require_current(&self, group: &str) -> Result<(), Failure> {
        let Some((group, version)) = self.stale.iter().find(|(stale, _)| stale == group) else { return Ok(()) };
        let message = format!(
            "the cluster cannot tell what {} serves, since its discovery is stale; `kubectl get apiservices` shows \
             which server is down",
            Shown(&api_version(group, version))
        );
        Err(Failure::new(Reason::Rejected, message))
    }

    /// Each a group and a version.
    pub fn stale_versions(&self) -> &BTreeSet<(String, String)> {
        &self.stale
    }

    pub fn stale_groups(&self) -> BTreeSet<&str> {
        self.stale.iter().map(|(group, _)| group.as_str()).collect()
    }

    /// Each `apiVersion` with each of its kinds. A stale one is still installed, so it has the kinds that it always has.
    pub fn versions_and_kinds(&self) -> Vec<(String, String)> {
        let current = self.all().flat_map(|it| it.api_versions().map(|version| (version, it.kind.clone())));
        let stale = self.stale.iter().flat_map(|(group, version)| {
            let kinds = built_in_kinds().filter(move |known| known.group == group && known.version == Some(version));
            kinds.map(|known| (api_version(group, version), known.kind.to_owned()))
        });
        current.chain(stale).collect()
    }

    /// The resource that kubectl takes this for: a kind, a plural or a short name, with or without its group.
    pub fn named(&self, typed: &str) -> Option<&Resource> {
        let typed = typed.to_ascii_lowercase();
        let (name, group) = typed.split_once('.').map_or((&*typed, None), |(name, group)| (name, Some(group)));
        let is_named = |resource: &&Resource| {
            group.is_none_or(|group| group == resource.group)
                && (resource.plural == name
                    || resource.kind.eq_ignore_ascii_case(name)
                    || resource.short_names.iter().any(|short| short == name))
        };
        self.all().filter(is_named).min_by_key(|resource| resource.group.contains('.'))
    }
}
