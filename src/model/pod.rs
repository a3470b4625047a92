//! A pod or a pod template, with the paths of its fields in the object that holds it.

use super::annotations::Annotations;
use super::spec::{Container, Inheritable, PodSpec, Volume};
use crate::json::{Path, Text};

pub const SCC_ANNOTATION: &str = "openshift.io/scc";
pub const REQUIRED_SCC_ANNOTATION: &str = "openshift.io/required-scc";
pub const REPAIR_ANNOTATION: &str = "clusterfit/repair";
pub(crate) const SUBJECT_TYPE_ANNOTATION: &str = "security.openshift.io/validated-scc-subject-type";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ContainerList {
    Init,
    Regular,
    Ephemeral,
}

/// Whose `securityContext` is meant: the pod's, or one container's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Scope {
    Pod,
    Container(ContainerList, usize),
}

/// Where the pod is in its object.
#[derive(Clone, Debug)]
pub(crate) struct PodPaths {
    pub metadata: Path,
    pub spec: Path,
    /// Where the object asks for claims that its controller adds to each pod.
    pub claim_templates: Option<Path>,
}

#[derive(Clone, Copy)]
pub(crate) struct Pod<'p> {
    pub annotations: &'p Annotations<'p>,
    pub spec: &'p PodSpec<'p>,
    pub paths: &'p PodPaths,
    /// Whether the API server has yet to add the volume that holds the service account's token.
    pub awaits_token: bool,
}

impl<'a> PodSpec<'a> {
    fn list(&self, list: ContainerList) -> &[Container<'a>] {
        match list {
            ContainerList::Init => &self.init_containers,
            ContainerList::Regular => &self.containers,
            ContainerList::Ephemeral => &self.ephemeral_containers,
        }
    }

    pub(crate) fn inheritable_mut(&mut self, scope: Scope) -> Option<&mut Inheritable<'a>> {
        let container = match scope {
            Scope::Pod => return Some(&mut self.security.shared),
            Scope::Container(ContainerList::Init, index) => self.init_containers.get_mut(index),
            Scope::Container(ContainerList::Regular, index) => self.containers.get_mut(index),
            Scope::Container(ContainerList::Ephemeral, index) => self.ephemeral_containers.get_mut(index),
        };
        container.map(|container| &mut container.security.own)
    }
}

impl<'p> Pod<'p> {
    /// Init, regular and ephemeral containers alike.
    pub fn containers(self) -> impl Iterator<Item = (Scope, &'p Container<'p>)> {
        [ContainerList::Init, ContainerList::Regular, ContainerList::Ephemeral].into_iter().flat_map(move |list| {
            self.spec
                .list(list)
                .iter()
                .enumerate()
                .map(move |(index, container)| (Scope::Container(list, index), container))
        })
    }

    pub fn container(self, scope: Scope) -> Option<&'p Container<'p>> {
        let Scope::Container(list, index) = scope else { return None };
        self.spec.list(list).get(index)
    }

    /// A container's own value, or else the pod's.
    pub fn effective<T>(
        self,
        container: &'p Container<'p>,
        field: impl Fn(&'p Inheritable<'p>) -> Option<T>,
    ) -> Option<T> {
        field(&container.security.own).or_else(|| field(&self.spec.security.shared))
    }

    /// The UID that the manifest gives this container.
    pub fn uid_of(self, container: &'p Container<'p>) -> Option<i64> {
        self.effective(container, |security| security.run_as_user)
    }

    /// The UID that the manifest gives each container.
    pub fn uids(self) -> impl Iterator<Item = Option<i64>> {
        self.containers().map(move |(_, container)| self.uid_of(container))
    }

    pub fn is_privileged(self) -> bool {
        self.containers().any(|(_, container)| container.security.privileged)
    }

    pub fn has_volume(self, kind: &str) -> bool {
        self.spec.volumes.iter().any(|volume| volume.kind == kind)
    }

    /// The values that take effect in the chosen containers, each once, at the place where it is written.
    pub fn written<T>(
        self,
        field: impl Fn(&'p Inheritable<'p>) -> Option<T> + Copy,
        chosen: impl Fn(&'p Container<'p>) -> bool + Copy,
    ) -> impl Iterator<Item = (Scope, T)> {
        let containers = move || self.containers().filter(move |(_, container)| chosen(container));
        let inherited = field(&self.spec.security.shared)
            .filter(|_| containers().any(|(_, container)| field(&container.security.own).is_none()));
        let own = containers().filter_map(move |(scope, container)| Some((scope, field(&container.security.own)?)));
        inherited.map(|value| (Scope::Pod, value)).into_iter().chain(own)
    }

    /// The level written in this scope; empty if there is none.
    pub fn selinux_level(self, scope: Scope) -> &'p str {
        let security = self.container(scope).map_or(&self.spec.security.shared, |container| &container.security.own);
        security.selinux.as_ref().map_or("", |options| &options.level)
    }

    pub fn path(self, scope: Scope) -> Path {
        let spec = self.paths.spec.clone();
        match scope {
            Scope::Pod => spec,
            Scope::Container(ContainerList::Init, index) => spec.key("initContainers").index(index),
            Scope::Container(ContainerList::Regular, index) => spec.key("containers").index(index),
            Scope::Container(ContainerList::Ephemeral, index) => spec.key("ephemeralContainers").index(index),
        }
    }

    pub fn security_path(self, scope: Scope, keys: &[&'static str]) -> Path {
        self.path(scope).key("securityContext").keys(keys)
    }

    pub fn annotation_path(self, key: impl Into<Text<'static>>) -> Path {
        self.paths.metadata.clone().key("annotations").key(key)
    }

    pub fn required_scc(self) -> Option<&'p str> {
        self.annotations.filled(REQUIRED_SCC_ANNOTATION)
    }

    pub fn service_account(self) -> Option<&'p str> {
        [&self.spec.service_account_name, &self.spec.service_account]
            .into_iter()
            .map(AsRef::as_ref)
            .find(|name: &&str| !name.is_empty())
    }

    pub fn refuses_repairs(self) -> bool {
        self.annotations.get(REPAIR_ANNOTATION).is_some_and(|value| value.eq_ignore_ascii_case("false"))
    }

    /// Whether the pod's data outlives it.
    pub fn has_claim(self) -> bool {
        self.paths.claim_templates.is_some() || self.has_volume(Volume::CLAIM)
    }
}
