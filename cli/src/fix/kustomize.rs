//! Repairs as the `patches` of a kustomization, for manifests that are someone else's.

use clusterfit_policy::json::{Change, Edit, Path};
use clusterfit_policy::owners::split_api_version;
use clusterfit_policy::text::{Quoted, Yaml};

use super::rewrite::flow;
use crate::input::{Identity, Manifest};
use crate::judged::Judged;
use crate::yaml::Node;

/// Prints the patches, or adds them to a kustomization.
pub fn deliver(objects: &[Judged<'_>], _into: Option<&std::path::Path>) -> anyhow::Result<()> {
    crate::terminal::print(patches(objects))
}

pub fn patches(objects: &[Judged<'_>]) -> String {
    let patch = |object: &Judged<'_>| {
        // From the back, so that removing an item of a list moves none that is still to go.
        let operations: String =
            object.repairs.iter().rev().map(|edit| format!("    - {}\n", operation(object.manifest, edit))).collect();
        format!("- target: {}\n  patch: |-\n{operations}", target(&object.manifest.resource))
    };
    match objects.iter().filter(|object| !object.repairs.is_empty()).map(patch).collect::<String>() {
        patches if patches.is_empty() => "patches: []\n".to_owned(),
        patches => format!("patches:\n{patches}"),
    }
}

fn target(resource: &Identity) -> String {
    let (group, version) = split_api_version(&resource.api_version);
    let fields = [
        ("group", group),
        ("version", version),
        ("kind", &resource.kind),
        ("name", &resource.name),
        ("namespace", resource.namespace.as_deref().unwrap_or_default()),
    ];
    // kustomize reads each of these as a regular expression.
    let literal = |text: &str| {
        String::from_iter(text.chars().map(|c| if r"\.+*?()|[]{}^$".contains(c) { format!("\\{c}") } else { c.into() }))
    };
    let field = |(key, text): (&str, &str)| {
        format!("{key}: {}", Yaml(&if matches!(key, "name" | "namespace") { literal(text) } else { text.into() }))
    };
    format!("{{{}}}", Vec::from_iter(fields.into_iter().filter(|(_, text)| !text.is_empty()).map(field)).join(", "))
}

/// One RFC 6902 operation. `add` cannot create parents, so it starts at the first that is missing.
fn operation(manifest: &Manifest, edit: &Edit) -> String {
    let pointer = |path: &Path| Quoted(&manifest.inner_path.clone().join(path).pointer()).to_string();
    let Change::Set(value) = &edit.change else { return format!("{{op: remove, path: {}}}", pointer(&edit.path)) };
    let steps = edit.path.steps();
    let has_parent = |missing: &usize| manifest.node().at(&edit.path.ancestor(missing + 1)).is_some_and(Node::is_map);
    let missing = (0..steps.len()).find(has_parent).unwrap_or(0);
    format!(
        "{{op: add, path: {}, value: {}}}",
        pointer(&edit.path.ancestor(missing)),
        flow(&steps[steps.len() - missing..], value)
    )
}
