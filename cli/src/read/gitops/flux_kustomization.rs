//! Flux's Kustomization.

use anyhow::Result;
use serde_json::{Map, Value, json};

use super::flux_sources;
use super::installs::{Content, Installs, OverlayRequest};
use super::request::{Absent, Request, items, scalar, text};
use crate::read::variables::Variables;

/// The fields that go into the folder's kustomization, with their names there.
const PASSED_ON: [(&str, &str); 5] = [
    ("targetNamespace", "namespace"),
    ("namePrefix", "namePrefix"),
    ("nameSuffix", "nameSuffix"),
    ("components", "components"),
    ("images", "images"),
];

pub fn plan(request: &Request<'_>) -> Result<Installs> {
    let spec = &request.object["spec"];
    let (source, path) = flux_sources::git(request, &spec["sourceRef"], text(&spec["path"]).unwrap_or("."))?;
    let folder = request.checkouts.of(&source, &path, request.origin)?.path(&path)?;
    let given = PASSED_ON.into_iter().filter(|(field, _)| !spec[field].is_null());
    let mut additions = Map::from_iter(given.map(|(field, name)| (name.to_owned(), spec[field].clone())));
    additions.insert("patches".into(), patches_in(spec).collect());
    if let (true, Some(Value::Array(names))) =
        (spec["ignoreMissingComponents"] == true, additions.get_mut("components"))
    {
        names.retain(|name| folder.join(text(name).unwrap_or_default()).exists());
    }
    let lists = Vec::from_iter(request.written.spots.iter().map(|spot| spot.key("spec").key("patches")));
    let patches = lists.iter().find(|list| list.node().is_some()).or(lists.last()).cloned();
    let variables = variables(request, &spec["postBuild"])?;
    Ok(Installs {
        name: request.manifest.identity.name.clone(),
        namespace: scalar(&spec["targetNamespace"]),
        content: Content::Overlay(OverlayRequest { folder, additions, patches, variables }.into()),
        is_applied_server_side: true,
    })
}

/// With those that the beta versions of Flux's APIs list apart, in the order in which kustomize applies them.
pub fn patches_in(fields: &Value) -> impl Iterator<Item = Value> {
    let merged = items(&fields["patchesStrategicMerge"]).iter().map(|it| json!({ "patch": it.to_string() }));
    let operations = |it: &Value| json!({ "target": it["target"], "patch": it["patch"].to_string() });
    merged
        .chain(items(&fields["patches"]).iter().cloned())
        .chain(items(&fields["patchesJson6902"]).iter().map(operations))
}

/// None if there are none, since Flux then leaves the text alone.
fn variables(request: &Request<'_>, post_build: &Value) -> Result<Option<Variables>> {
    let mut variables = Variables::default();
    for reference in items(&post_build["substituteFrom"]) {
        match request.peer(reference).and_then(|peer| peer.data()) {
            Ok(data) => variables.known.extend(data),
            Err(error) if error.is::<Absent>() && !request.is_last_try => return Err(error),
            Err(_) => variables.has_unknown = true,
        }
    }
    let written = post_build["substitute"].as_object().into_iter().flatten();
    variables.known.extend(written.map(|(name, value)| (name.clone(), scalar(value).unwrap_or_default())));
    Ok((variables.has_unknown || !variables.known.is_empty()).then_some(variables))
}
