//! The objects that the Operator Lifecycle Manager creates from a ClusterServiceVersion.

use std::collections::HashSet;

use anyhow::Result;
use clusterfit_policy::json::Path;
use serde_json::{Map, Value, json};

use crate::model::{Identity, Manifest};
use crate::text::yaml::{Growth, Node};

const RBAC: &str = "rbac.authorization.k8s.io/v1";
/// What the Operator SDK writes for a bundle's namespace.
const PLACEHOLDER: &str = "placeholder";

fn is_csv(identity: &Identity) -> bool {
    identity.is("operators.coreos.com", "ClusterServiceVersion")
}

/// Empty for any other kind. `node` is where the object is written.
pub(crate) fn objects(csv: &Manifest, node: &Node, growth: &Growth) -> Result<Vec<Manifest>> {
    if !is_csv(&csv.identity) {
        return Ok(Vec::new());
    }
    let whole: Value = serde_json::from_str(&csv.json)?;
    let entries = |key: &'static str| {
        let items = whole["spec"]["install"]["spec"][key].as_array().into_iter().flatten().enumerate();
        items.filter_map(move |(index, item)| {
            let path = Path::of(&["spec", "install", "spec", key]).index(index);
            Some((index, node.at(&path)?, path, item))
        })
    };
    let metadata = |name: Value| json!({ "name": name, "namespace": csv.identity.namespace });
    let annotations = &whole["metadata"]["annotations"];
    let mut objects = Vec::new();
    for (_, written, path, entry) in entries("deployments") {
        let spent = growth.spend(Growth::size_of(annotations), "the annotations that OLM copies");
        spent.map_err(|problem| csv.source().error(written.span.start, problem))?;
        let mut spec = entry["spec"].clone();
        annotate_template(&mut spec, annotations);
        let metadata = metadata(entry["name"].clone());
        let deployment = json!({ "apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec });
        objects.push(csv.derive(&path, written, &deployment));
    }
    for (key, kind) in [("permissions", "Role"), ("clusterPermissions", "ClusterRole")] {
        for (index, written, path, entry) in entries(key) {
            let name = format!("{}-{key}-{index}", csv.identity.name);
            let metadata = metadata(name.as_str().into());
            let role = json!({ "apiVersion": RBAC, "kind": kind, "metadata": metadata, "rules": entry["rules"] });
            let binding = json!({
                "apiVersion": RBAC,
                "kind": format!("{kind}Binding"),
                "metadata": metadata,
                "roleRef": { "kind": kind, "name": name },
                "subjects": [{ "kind": "ServiceAccount", "name": entry["serviceAccountName"], "namespace": csv.identity.namespace }],
            });
            objects.extend([csv.derive(&path, written, &role), csv.derive(&path, written, &binding)]);
        }
    }
    Ok(objects)
}

/// The ClusterServiceVersion's annotations prevail over the template's own. None if there is nothing to do.
fn annotate_template(spec: &mut Value, annotations: &Value) -> Option<()> {
    let copied = annotations.as_object()?.iter().filter(|(_, value)| value.is_string());
    let mut map = spec.get_mut("template")?.as_object_mut()?;
    for key in ["metadata", "annotations"] {
        let child = map.entry(key).or_insert(Value::Null);
        if child.is_null() {
            *child = Map::new().into();
        }
        map = child.as_object_mut()?;
    }
    map.extend(copied.map(|(key, value)| (key.clone(), value.clone())));
    Some(())
}

/// The namespaces that ClusterServiceVersions name, and that OLM replaces with the one that it installs into.
///
/// A namespace is meant as written if a cluster has stored the object there, or if other objects are put there too.
pub(crate) fn replaced_namespaces<'m>(manifests: impl Iterator<Item = &'m Manifest> + Clone) -> HashSet<String> {
    let is_stored =
        |csv: &Manifest| serde_json::from_str::<Value>(&csv.json).is_ok_and(|csv| csv["metadata"]["uid"].is_string());
    let csvs = manifests.clone().filter(|manifest| is_csv(&manifest.identity) && !is_stored(manifest));
    let mut named = HashSet::from_iter(csvs.filter_map(|csv| csv.identity.namespace.clone()));
    if !named.is_empty() {
        for Manifest { identity, .. } in
            manifests.filter(|manifest| !is_csv(manifest.resource()) && !is_csv(&manifest.identity))
        {
            let used = if identity.is("", "Namespace") { Some(&identity.name) } else { identity.namespace.as_ref() };
            used.filter(|name| *name != PLACEHOLDER).map(|name| named.remove(name));
        }
    }
    named
}

/// Lets an object of such a namespace go where objects without a namespace go.
pub(crate) fn leave_namespace(manifest: &mut Manifest, replaced: &HashSet<String>) {
    if !manifest.identity.namespace.as_ref().is_some_and(|name| replaced.contains(name)) {
        return;
    }
    // kustomize still knows the resource by the namespace that is written.
    let is_generated = is_csv(manifest.resource_mut());
    manifest.identity.namespace = None;
    if is_generated && let Ok(mut object) = serde_json::from_str::<Value>(&manifest.json) {
        object.pointer_mut("/subjects/0/namespace").map(Value::take);
        manifest.json = object.to_string().into();
    }
}
