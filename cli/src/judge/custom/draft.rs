//! A pod template that is being put together from the fields of a custom resource.

use std::collections::{BTreeMap, HashSet};

use clusterfit_policy::json::{Keys, Path, ReadError, Reader};
use clusterfit_policy::model::spec::PodSpec;
use serde_json::{Value, json};

use super::field::Field;
use crate::model::Origin;
use crate::text::tree::put;

/// The fields of a pod spec that admission reads, apart from its lists.
const POD_FIELDS: [&str; 8] = [
    "securityContext",
    "hostNetwork",
    "hostPID",
    "hostIPC",
    "hostUsers",
    "serviceAccountName",
    "os",
    "runtimeClassName",
];
const CONTAINER_FIELDS: [&str; 7] = ["name", "image", "command", "args", "securityContext", "ports", "volumeMounts"];
const CONTAINER_LISTS: [&str; 2] = ["containers", "initContainers"];

/// What a field belongs to.
#[derive(Clone, Copy)]
pub(super) enum Level {
    Pod,
    /// The container that the operator adds.
    Main,
}

/// The JSON is loose because a finding must name the very field that was written, whatever its type.
pub(super) struct Draft {
    /// `template`, and `volumeClaimTemplates` beside it as in a StatefulSet.
    pub workload: Value,
    /// By paths from the root of `workload`.
    pub origins: BTreeMap<Path, Origin>,
}

fn spec() -> Path {
    Path::of(&["template", "spec"])
}

impl Level {
    fn path(self) -> Path {
        match self {
            Self::Pod => spec(),
            Self::Main => spec().key("containers").index(0),
        }
    }
}

fn below(path: Path, keys: &str) -> Path {
    keys.split('.').fold(path, |path, key| path.key(key.to_owned()))
}

impl Draft {
    /// A pod with nothing in it. What has no other origin is blamed on `anchor`.
    pub fn new(anchor: &Path) -> Self {
        let mut draft = Self { workload: json!({ "template": { "spec": {} } }), origins: BTreeMap::new() };
        for path in [Path::default(), spec(), Path::of(&["template"])] {
            draft.record(path, anchor, None);
        }
        draft
    }

    /// Adds the operator's own container, which inherits the pod's settings. It must be the first.
    pub fn with_main_container(mut self, anchor: &Path) -> Self {
        self.push("containers", json!({ "name": "" }), anchor, None);
        self
    }

    fn record(&mut self, path: Path, origin: &Path, operator_default: Option<&'static str>) {
        self.origins.insert(path, Origin { path: origin.clone(), operator_default });
    }

    fn get(&self, path: &Path) -> &Value {
        self.workload.pointer(&path.pointer()).unwrap_or(&Value::Null)
    }

    /// Writes nothing below a value of the wrong type, which [`Self::check`] then reports.
    fn put(&mut self, path: &Path, value: Value) {
        put(&mut self.workload, path, value);
    }

    /// An absent field replaces nothing, but it is where a repair would write.
    fn copy(&mut self, path: Path, field: &Field<'_>) {
        if field.is_set() {
            self.put(&path, field.value.clone());
        }
        if field.is_set() || !self.origins.contains_key(&path) {
            self.record(path, &field.path, None);
        }
    }

    fn push(&mut self, list: &'static str, item: Value, origin: &Path, operator_default: Option<&'static str>) {
        let slot = &mut self.workload["template"]["spec"][list];
        if slot.is_null() {
            *slot = json!([]);
        }
        if let Some(items) = slot.as_array_mut() {
            let path = spec().key(list).index(items.len());
            items.push(item);
            self.record(path, origin, operator_default);
        }
    }

    fn items(&self, list: &str) -> &[Value] {
        self.workload["template"]["spec"][list].as_array().map_or(&[], Vec::as_slice)
    }

    pub fn set(&mut self, level: Level, keys: &str, field: &Field<'_>) {
        self.copy(below(level.path(), keys), field);
    }

    pub fn set_account(&mut self, name: &str) {
        self.put(&spec().key("serviceAccountName"), name.into());
    }

    /// An ID that the operator sets, since the resource has nothing at `origin`.
    pub fn set_default_id(&mut self, level: Level, key: &'static str, id: i64, origin: &Path, advice: &'static str) {
        let path = level.path().keys(&["securityContext", key]);
        self.put(&path, id.into());
        self.record(path, &origin.clone().key(key), Some(advice));
    }

    pub fn set_annotations(&mut self, annotations: &Field<'_>) {
        let path = Path::of(&["template", "metadata", "annotations"]);
        if annotations.value.is_object() || !self.origins.contains_key(&path) {
            self.record(path.clone(), &annotations.path, None);
        }
        for (key, field) in annotations.members().filter(|(_, field)| field.value.is_string()) {
            self.copy(path.clone().key(key.to_owned()), &field);
        }
    }

    pub fn set_claims(&mut self, claims: &Field<'_>) {
        if claims.is_set() && claims.value != &json!([]) {
            let path = Path::of(&["volumeClaimTemplates"]);
            self.put(&path, json!([{}]));
            self.record(path, &claims.path, None);
        }
    }

    pub fn add_container(&mut self, list: &'static str, container: &Field<'_>) {
        let read = container.members().filter(|(key, _)| CONTAINER_FIELDS.contains(key));
        let fields = read.map(|(key, field)| (key.to_owned(), field.value.clone()));
        self.push(list, Value::Object(fields.collect()), &container.path, None);
    }

    /// For a context such as `initSecurityContext`, of a container that the operator adds.
    pub fn add_context_as_container(&mut self, context: &Field<'_>) {
        let path = spec().key("containers").index(self.items("containers").len()).key("securityContext");
        self.push("containers", json!({ "name": "" }), &context.path, None);
        self.copy(path, context);
    }

    pub fn add_volume(&mut self, volume: &Field<'_>) {
        self.push("volumes", volume.value.clone(), &volume.path, None);
    }

    /// Adds those of the volumes that a container mounts.
    pub fn add_mounted_volumes(&mut self, volumes: &[Field<'_>]) {
        let containers = CONTAINER_LISTS.iter().flat_map(|list| self.items(list));
        let mounts = containers.filter_map(|container| container["volumeMounts"].as_array()).flatten();
        let mounted: HashSet<String> = mounts.filter_map(|mount| mount["name"].as_str()).map(str::to_owned).collect();
        let is_mounted = |volume: &&Field<'_>| volume.value["name"].as_str().is_some_and(|name| mounted.contains(name));
        volumes.iter().filter(is_mounted).for_each(|volume| self.add_volume(volume));
    }

    /// A folder of the node that the operator mounts, unless the pod has a volume of that name.
    pub fn add_default_host_path(&mut self, name: &str, volumes: &Path, advice: &'static str) {
        if self.items("volumes").iter().all(|volume| volume["name"] != name) {
            let origin = volumes.clone().index(self.items("volumes").len());
            self.push("volumes", json!({ "name": name, "hostPath": { "path": "/var/lib" } }), &origin, Some(advice));
        }
    }

    /// Takes over whatever admission reads of something that is laid out like a pod spec.
    pub fn add_spec(&mut self, pod_spec: &Field<'_>) {
        for key in POD_FIELDS {
            self.set(Level::Pod, key, &pod_spec.member(key));
        }
        self.add_lists(pod_spec);
    }

    pub fn add_lists(&mut self, pod_spec: &Field<'_>) {
        for list in CONTAINER_LISTS {
            pod_spec.member(list).items().iter().for_each(|container| self.add_container(list, container));
        }
        pod_spec.member("volumes").items().iter().for_each(|volume| self.add_volume(volume));
    }

    /// Gives the containers added so far, but for the operator's own, each setting that they lack.
    pub fn add_container_defaults(&mut self, context: &Field<'_>) {
        for index in 1..self.items("containers").len() {
            for (key, field) in context.members() {
                let path = spec().key("containers").index(index).key("securityContext").key(key.to_owned());
                if self.get(&path).is_null() {
                    self.copy(path, &field);
                }
            }
        }
    }

    /// Fails on a field of the wrong type, with its path in the resource.
    pub fn check(&self) -> Result<(), ReadError> {
        let text = self.get(&spec()).to_string();
        Reader::document::<PodSpec<'_>>(&text, Keys::SkipUnknown).map(drop).map_err(|error| {
            let path = spec().join(error.path());
            error.moved_to(lead_back(&self.origins, &path).map_or(path, |origin| origin.path))
        })
    }
}

/// Where a field of a pod is in the resource that the pod was put together from.
pub(super) fn lead_back(origins: &BTreeMap<Path, Origin>, path: &Path) -> Option<Origin> {
    let steps = path.steps();
    (0..=steps.len()).find_map(|levels| {
        let origin = origins.get(&path.ancestor(levels))?;
        let rest: Path = steps[steps.len() - levels..].iter().cloned().collect();
        Some(Origin { path: origin.path.clone().join(&rest), ..*origin })
    })
}
