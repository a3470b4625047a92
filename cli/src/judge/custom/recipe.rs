//! How an operator makes pods from its resource, as data, and the putting together of those pods.
//!
//! A path has dots between its keys and `*` for each item of a list. It starts at the part of the resource that
//! describes the pod, or with `/` at the resource's spec.

use clusterfit_policy::json::Path;
use clusterfit_policy::settings::Platform;
use serde_json::Value;

use super::draft::{Draft, Level};
use super::field::Field;

/// One sort of pod that an operator makes.
pub(super) struct Recipe {
    /// Each match describes one pod.
    pub at: &'static [&'static str],
    pub when: When,
    /// The service account, unless a part names another. `{name}` is the resource's name, and `{cluster}` the Kafka
    /// cluster that it belongs to.
    pub account: &'static str,
    /// A later part replaces what an earlier one has set.
    pub parts: &'static [Part],
}

/// Which of a recipe's matches make a pod.
pub(super) enum When {
    Always,
    HasOneOf(&'static [&'static str]),
    IsTrue(&'static str),
    /// This field has any value but that one.
    IsNot(&'static str, &'static str),
}

impl When {
    fn holds(&self, pod: &Field<'_>) -> bool {
        match *self {
            Self::Always => true,
            Self::HasOneOf(keys) => keys.iter().any(|key| pod.member(key).is_set()),
            Self::IsTrue(key) => pod.value[key] == true,
            Self::IsNot(key, text) => pod.value[key] != text,
        }
    }
}

pub(super) enum Part {
    /// A pod template, which need not be complete.
    Template(&'static str),
    /// Fields with the names that they have in a pod spec.
    Spec(&'static str),
    /// This field of the pod's spec comes from that path.
    Pod(&'static str, &'static str),
    /// This field of the operator's own container comes from that path.
    Main(&'static str, &'static str),
    Containers(&'static str),
    InitContainers(&'static str),
    /// A security context with the defaults of the containers before it.
    ContainerDefaults(&'static str),
    Volumes(&'static str),
    /// Volumes that a pod gets only if one of the containers before them mounts them.
    MountedVolumes(&'static str),
    Annotations(&'static str),
    /// Storage for which the operator adds volume claims.
    Claims(&'static str),
    /// IDs that the operator sets if none of these paths is set. The first is the security context that they stand for.
    DefaultIds {
        unless: &'static [&'static str],
        level: Level,
        ids: &'static [(&'static str, i64)],
        advice: &'static str,
    },
    /// A `hostPath` volume that the operator adds, unless the pod template has a volume of this name.
    DefaultHostPath {
        name: &'static str,
        advice: &'static str,
    },
    /// What the operator leaves out once it has detected OpenShift.
    UnlessOpenShift(&'static [Part]),
    /// A security context that the operator overwrites.
    Overwritten(&'static str),
}

impl Part {
    /// Where it reads security contexts, on one platform or the other.
    fn paths(&self) -> Vec<&'static str> {
        match *self {
            Self::Template(path)
            | Self::Spec(path)
            | Self::Pod(_, path)
            | Self::Main(_, path)
            | Self::Containers(path)
            | Self::InitContainers(path)
            | Self::ContainerDefaults(path)
            | Self::Overwritten(path) => vec![path],
            Self::UnlessOpenShift(parts) => parts.iter().flat_map(Self::paths).collect(),
            Self::Volumes(_)
            | Self::MountedVolumes(_)
            | Self::Annotations(_)
            | Self::Claims(_)
            | Self::DefaultIds { .. }
            | Self::DefaultHostPath { .. } => Vec::new(),
        }
    }
}

/// A field for a UID that the operator passes over once it has detected OpenShift.
pub(super) struct IgnoredUid {
    pub at: &'static str,
    /// The value that the CRD and the operator's chart fill in, which nobody has chosen.
    pub default: Option<i64>,
}

/// A field that shapes pods in a way that cannot be read from this resource.
pub(super) struct BlindSpot {
    pub at: &'static str,
    /// It counts only if its text contains one of these. With none listed, it always does.
    pub mentions: &'static [&'static str],
    /// If the field is a reference: the kind that it names. The input may have that object, which is judged by itself.
    pub refers_to: Option<&'static str>,
    pub problem: &'static str,
    pub advice: &'static str,
}

impl BlindSpot {
    /// `is_in_input` takes a kind and a name.
    pub fn paths(&self, spec: &Field<'_>, is_in_input: impl Fn(&str, &str) -> bool) -> Vec<Path> {
        let counts = |field: &Field<'_>| {
            let Field { value, .. } = field;
            let is_local = value["kind"] != "ClusterTask" && value["clusterScope"] != true && value["bundle"].is_null();
            let named = self.refers_to.zip(value["name"].as_str()).filter(|_| is_local);
            let text = value.as_str().unwrap_or_default();
            !named.is_some_and(|(kind, name)| is_in_input(kind, name))
                && (self.mentions.is_empty() || self.mentions.iter().any(|word| text.contains(word)))
        };
        spec.select(self.at).into_iter().filter(counts).map(|field| field.path).collect()
    }
}

impl Recipe {
    pub fn pods(&self, resource: &Value, spec: &Field<'_>, platform: Platform) -> Vec<Draft> {
        let metadata = &resource["metadata"];
        let name = metadata["name"].as_str().unwrap_or_default();
        let cluster = metadata["labels"]["strimzi.io/cluster"].as_str().unwrap_or(name);
        let account = self.account.replace("{name}", name).replace("{cluster}", cluster);
        let draft = |pod: Field<'_>| {
            let mut draft = Draft::new(&pod.path).with_main_container(&pod.path);
            draft.set_account(&account);
            PathRoots { spec, pod: &pod }.add(self.parts, platform, &mut draft);
            draft
        };
        self.at.iter().flat_map(|path| spec.select(path)).filter(|pod| self.when.holds(pod)).map(draft).collect()
    }

    /// The fields in which it knows every security context, whether or not they make a pod in this resource.
    pub fn paths_read(&self, spec: &Field<'_>) -> Vec<Path> {
        let paths = Vec::from_iter(self.parts.iter().flat_map(Part::paths));
        let (of_spec, of_pod): (Vec<&str>, Vec<&str>) = paths.into_iter().partition(|path| path.starts_with('/'));
        let pods = self.at.iter().flat_map(|path| spec.select(path));
        let in_pods = pods.flat_map(|pod| Vec::from_iter(of_pod.iter().flat_map(|path| pod.select(path))));
        of_spec.iter().flat_map(|path| spec.select(&path[1..])).chain(in_pods).map(|field| field.path).collect()
    }
}

/// What the paths of a part start at.
struct PathRoots<'p, 'r> {
    spec: &'p Field<'r>,
    pod: &'p Field<'r>,
}

impl<'r> PathRoots<'_, 'r> {
    fn one(&self, path: &str) -> Field<'r> {
        path.strip_prefix('/').map_or_else(|| self.pod.at(path), |rest| self.spec.at(rest))
    }

    fn all(&self, path: &str) -> Vec<Field<'r>> {
        path.strip_prefix('/').map_or_else(|| self.pod.select(path), |rest| self.spec.select(rest))
    }

    fn add(&self, parts: &[Part], platform: Platform, draft: &mut Draft) {
        for part in parts {
            match *part {
                Part::Template(path) => {
                    for template in self.all(path) {
                        draft.add_spec(&template.member("spec"));
                        draft.set_annotations(&template.at("metadata.annotations"));
                    }
                }
                Part::Spec(path) => draft.add_spec(&self.one(path)),
                Part::Pod(key, path) => draft.set(Level::Pod, key, &self.one(path)),
                Part::Main(key, path) => draft.set(Level::Main, key, &self.one(path)),
                Part::Containers(path) => {
                    self.all(path).iter().for_each(|item| draft.add_container("containers", item))
                }
                Part::InitContainers(path) => {
                    self.all(path).iter().for_each(|item| draft.add_container("initContainers", item));
                }
                Part::ContainerDefaults(path) => draft.add_container_defaults(&self.one(path)),
                Part::Volumes(path) => self.all(path).iter().for_each(|volume| draft.add_volume(volume)),
                Part::MountedVolumes(path) => draft.add_mounted_volumes(&self.all(path)),
                Part::Annotations(path) => draft.set_annotations(&self.one(path)),
                Part::Claims(path) => draft.set_claims(&self.one(path)),
                Part::DefaultIds { unless, level, ids, advice } => {
                    let fields = Vec::from_iter(unless.iter().map(|path| self.one(path)));
                    if let Some(context) = fields.first().filter(|_| !fields.iter().any(Field::is_set)) {
                        ids.iter().for_each(|(key, id)| draft.set_default_id(level, key, *id, &context.path, advice));
                    }
                }
                Part::DefaultHostPath { name, advice } => {
                    draft.add_default_host_path(name, &self.one("podTemplate.spec.volumes").path, advice);
                }
                Part::UnlessOpenShift(_) if platform == Platform::OpenShift => {}
                Part::UnlessOpenShift(parts) => self.add(parts, platform, draft),
                Part::Overwritten(_) => {}
            }
        }
    }
}
