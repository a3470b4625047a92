//! Repairs as JSON patches (RFC 6902), each with the resource that kustomize applies it to.

use std::collections::HashMap;

use clusterfit_policy::json::Edit;
use clusterfit_policy::model::kinds::split_api_version;
use serde_json::{Value, json};

use crate::model::{File, Identity, Judged, Manifest};
use crate::text::edited;
use crate::text::json_patch::{Operation, difference};
use crate::text::yaml::print;

/// What kustomize marks an object with while it builds, once a base has changed its name.
const NOT_RENAMED: &str = "!internal.config.kubernetes.io/prefixes,!internal.config.kubernetes.io/suffixes";

pub(crate) struct Patch {
    resource: Identity,
    spares_renamed: bool,
    operations: Vec<Operation>,
}

impl Patch {
    /// One for each resource that needs a repair, in the order of the input.
    pub fn all(objects: &[Judged<'_>]) -> Vec<Self> {
        let (mut resources, mut positions) = (Vec::<(&Manifest, Vec<Edit>)>::new(), HashMap::new());
        for Judged { manifest, repairs, .. } in objects.iter().filter(|object| !object.repairs.is_empty()) {
            let resource = (manifest.source().id, manifest.document.piece.span.start, manifest.resource_path());
            let position = *positions.entry(resource).or_insert_with(|| {
                resources.push((manifest, Vec::new()));
                resources.len() - 1
            });
            let inside =
                |edit: &Edit| Edit { path: manifest.inner_path().join(&edit.path), change: edit.change.clone() };
            resources[position].1.extend(repairs.iter().map(inside));
        }
        let patch = |(manifest, edits): (&Manifest, Vec<Edit>)| {
            let written = manifest.document.with_root(|root| Some(root.at(&manifest.resource_path())?.to_value()))?;
            Self::between(manifest, &written, &edited(written.clone(), &edits))
        };
        resources.into_iter().filter_map(patch).collect()
    }

    /// `add` cannot create parents, so the operations come from the difference and not from edits.
    pub fn between(manifest: &Manifest, before: &Value, after: &Value) -> Option<Self> {
        let (resource, operations) = (manifest.resource().clone(), difference(before, after));
        (!operations.is_empty()).then_some(Self { resource, spares_renamed: false, operations })
    }

    /// kustomize also matches a name with the one that an object had at first, and so `web` with `web-canary`.
    pub fn spare_renamed_copies(&mut self, built: &File) {
        let Identity { kind, name, .. } = &self.resource;
        let is_copy = |other: &Identity| other.kind == *kind && other.name != *name && other.name.contains(name);
        self.spares_renamed = built.manifests.iter().map(Manifest::resource).any(is_copy);
    }

    /// As an item of `patches`.
    pub fn to_value(&self) -> Value {
        let line = |operation: &Operation| {
            let operation = json!(operation);
            let (name, path) = (operation["op"].as_str().unwrap_or_default(), print::flow(&operation["path"]));
            let value = operation.get("value").map(|value| format!(", value: {}", print::flow(value)));
            format!("- {{op: {name}, path: {path}{}}}\n", value.unwrap_or_default())
        };
        json!({ "target": target(&self.resource, self.spares_renamed), "patch": String::from_iter(self.operations.iter().map(line)) })
    }
}

fn target(resource: &Identity, spares_renamed: bool) -> Value {
    let (group, version) = split_api_version(&resource.api_version);
    // kustomize reads a name as a regular expression.
    let literal = |text: &str| {
        String::from_iter(text.chars().map(|c| if r"\.+*?()|[]{}^$".contains(c) { format!("\\{c}") } else { c.into() }))
    };
    let fields = [
        ("group", group.to_owned()),
        ("version", version.to_owned()),
        ("kind", resource.kind.clone()),
        ("name", literal(&resource.name)),
        ("namespace", literal(resource.namespace.as_deref().unwrap_or_default())),
        ("annotationSelector", if spares_renamed { NOT_RENAMED.into() } else { String::new() }),
    ];
    fields.into_iter().filter(|(_, text)| !text.is_empty()).collect()
}
