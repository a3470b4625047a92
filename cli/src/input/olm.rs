//! The objects that the Operator Lifecycle Manager creates from a ClusterServiceVersion.

use clusterfit_policy::json::Path;
use serde_json::json;

use super::Manifest;
use crate::yaml::Node;

const RBAC: &str = "rbac.authorization.k8s.io/v1";

pub(super) fn objects(csv: &Manifest, node: &Node) -> Vec<Manifest> {
    let entries = |key: &'static str| {
        let list = Path::of(&["spec", "install", "spec", key]);
        let items = node.at(&list).map_or(&[][..], Node::items);
        items.iter().enumerate().map(move |(index, item)| (index, list.clone().index(index), item))
    };
    let metadata = |name: Option<&str>| json!({ "name": name, "namespace": csv.identity.namespace });
    let mut objects = Vec::new();
    for (_, path, entry) in entries("deployments") {
        let metadata = metadata(entry.text_at(&["name"]).as_deref());
        let deployment =
            json!({ "apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": entry.get("spec") });
        objects.push(csv.derive(path, &deployment));
    }
    for (key, kind) in [("permissions", "Role"), ("clusterPermissions", "ClusterRole")] {
        for (index, path, entry) in entries(key) {
            let name = format!("{}-{key}-{index}", csv.identity.name);
            let role = json!({ "apiVersion": RBAC, "kind": kind, "metadata": metadata(Some(&name)), "rules": entry.get("rules") });
            let binding = json!({
                "apiVersion": RBAC,
                "kind": format!("{kind}Binding"),
                "metadata": metadata(Some(&name)),
                "roleRef": { "kind": kind, "name": name },
                "subjects": [{ "kind": "ServiceAccount", "name": entry.get("serviceAccountName"), "namespace": csv.identity.namespace }],
            });
            objects.extend([csv.derive(path.clone(), &role), csv.derive(path, &binding)]);
        }
    }
    objects
}
