//! Takes out of a stored workload what its cluster has added, which leaves what its operator has sent.

use std::collections::HashMap;

use anyhow::Result;
use clusterfit_policy::Namespace;
use clusterfit_policy::model::ids::IdRange;
use clusterfit_policy::model::pod::SCC_ANNOTATION;
use serde_json::Value;

use super::input::Input;
use super::manifest::Manifest;
use super::typed::Metadata;

/// OpenShift cuts the ranges of namespaces from these.
const ASSIGNABLE: IdRange = IdRange { min: 1_000_000_000, max: 1_999_999_999 };

/// By namespace, the IDs that saved objects show to be OpenShift's choice and not the operator's.
#[derive(Default)]
pub(crate) struct AssignedIds(HashMap<String, Vec<IdRange>>);

impl AssignedIds {
    pub fn of(objects: &Input) -> Result<Self> {
        let mut ranges = HashMap::new();
        for manifest in objects.manifests() {
            let identity = &manifest.identity;
            if identity.is("", "Namespace") {
                let claimed = manifest.parse::<Namespace>()?.ranges.claimed().collect();
                ranges.insert(identity.name.clone(), claimed);
            } else if identity.is("", "Pod") && Metadata::of(manifest)?.annotations.contains_key(SCC_ANNOTATION) {
                ranges.entry(identity.namespace.clone().unwrap_or_default()).or_insert_with(|| vec![ASSIGNABLE]);
            }
        }
        Ok(Self(ranges))
    }

    /// The workload without what is bound to its namespace or was added later, and without its owners, which
    /// `rbac-finalizers` judges. Every field that stays keeps its path.
    pub fn as_sent(&self, mut manifest: Manifest) -> Result<Manifest> {
        let mut object: Value = serde_json::from_str(&manifest.json)?;
        let mut remove = |pointer: &str, key: &str| object.pointer_mut(pointer)?.as_object_mut()?.shift_remove(key);
        remove("/metadata", "ownerReferences");
        remove("", "status");
        remove("/spec", "ephemeralContainers");
        let was_admitted = manifest.identity.kind == "Pod" && remove("/metadata/annotations", SCC_ANNOTATION).is_some();
        let known = self.0.get(manifest.identity.namespace.as_deref().unwrap_or_default());
        let ranges = known.map_or(if was_admitted { &[ASSIGNABLE][..] } else { &[] }, Vec::as_slice);
        remove_assigned(&mut object["spec"], ranges, was_admitted);
        manifest.json = object.to_string().into();
        Ok(manifest)
    }
}

/// An operator that knows OpenShift reads the range from the namespace, so its IDs fit everywhere.
fn remove_assigned(value: &mut Value, ranges: &[IdRange], was_admitted: bool) {
    let is_assigned = |id: &Value| id.as_i64().is_some_and(|id| ranges.iter().any(|range| range.contains(id)));
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| remove_assigned(item, ranges, was_admitted)),
        Value::Object(members) => members.retain(|key, member| {
            remove_assigned(member, ranges, was_admitted);
            match (key.as_str(), member) {
                ("runAsUser" | "runAsGroup" | "fsGroup", id) => !is_assigned(id),
                ("supplementalGroups", Value::Array(ids)) => !ids.iter().all(is_assigned),
                ("seLinuxOptions", Value::Object(options)) if was_admitted => {
                    options.shift_remove("level");
                    !options.is_empty()
                }
                _ => true,
            }
        }),
        _ => {}
    }
}
