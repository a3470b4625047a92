//! Flux's HelmRelease.

use anyhow::{Context, Result, bail};
use clusterfit_policy::json::Path;
use clusterfit_policy::text::Shown;
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use super::flux_kustomization::patches_in;
use super::flux_sources;
use super::installs::{ChartRequest, Content, Installs, Layer};
use super::request::{Absent, Request, items, scalar, text};
use crate::read::charts::{LastWord, Location, ValuesLayer};

/// Helm's limit. Flux ends a longer name with part of its hash.
const MAX_NAME: usize = 53;
const HASH_BYTES: usize = 6;

pub fn plan(request: &Request<'_>) -> Result<Installs> {
    let (spec, name) = (&request.object["spec"], &request.manifest.identity.name);
    let (location, mut layers) = chart(request, spec)?;
    let replaces_defaults = !layers.is_empty();
    let (single, whole): (Vec<_>, Vec<_>) =
        items(&spec["valuesFrom"]).iter().partition(|it| text(&it["targetPath"]).is_some());
    let referred = |references: Vec<&Value>| {
        Result::<Vec<_>>::from_iter(references.into_iter().filter_map(|it| values_from(request, it).transpose()))
    };
    let mut spots = request.written.below(&Path::of(&["spec", "values"]));
    spots.extend(request.generated_values.iter().cloned());
    layers.extend(referred(whole)?);
    layers.push(ValuesLayer::inline(&spec["values"], spots, request.place.clone()).into());
    layers.extend(referred(single)?);

    let target = scalar(&spec["targetNamespace"]);
    let derived = target.as_ref().map_or(name.clone(), |target| format!("{target}-{name}"));
    let chart = ChartRequest {
        location,
        release_name: shortened(scalar(&spec["releaseName"]).unwrap_or(derived)),
        replaces_defaults,
        layers,
        assignments: Vec::new(),
        post_renderer: post_renderer(spec),
        last_word: Some(LastWord::Patch(request.manifest.clone().into(), request.written.clone())),
    };
    let namespace = target.or(request.namespace.map(str::to_owned));
    Ok(Installs { name: name.clone(), namespace, content: Content::Chart(chart.into()), is_applied_server_side: false })
}

/// With the files that are its default values, if it names any.
fn chart(request: &Request<'_>, spec: &Value) -> Result<(Location, Vec<Layer>)> {
    let reference = &spec["chartRef"];
    let chart = match text(&reference["kind"]) {
        None => spec["chart"]["spec"].clone(),
        Some("HelmChart") => request.peer(reference)?.object["spec"].take(),
        Some("OCIRepository") => return Ok((flux_sources::in_registry(request, reference)?, Vec::new())),
        Some(_) => {
            let (source, path) = flux_sources::git(request, reference, ".")?;
            return Ok((request.checkouts.chart(&source, &path, request.origin)?.0, Vec::new()));
        }
    };
    let (files, is_optional) =
        (items(&chart["valuesFiles"]).iter().filter_map(scalar), chart["ignoreMissingValuesFiles"] == true);
    if chart["sourceRef"]["kind"] == "HelmRepository" {
        let layers = files.map(|path| Layer::InChart { path, is_optional }).collect();
        return Ok((flux_sources::in_helm_repository(request, &chart)?, layers));
    }
    let path = text(&chart["chart"]).context("it names no chart")?;
    let (source, path) = flux_sources::git(request, &chart["sourceRef"], path)?;
    let (location, checkout) = request.checkouts.chart(&source, &path, request.origin)?;
    let mut layers = Vec::new();
    for file in files {
        let checkout = checkout.as_ref().context("its valuesFiles are in another repository. Pass --fetch")?;
        if !is_optional || checkout.path(&file).is_ok() {
            layers.push(request.values_file(&checkout.repository, &checkout.path(&file)?)?.into());
        }
    }
    Ok((location, layers))
}

fn values_from(request: &Request<'_>, reference: &Value) -> Result<Option<Layer>> {
    let (key, is_optional) = (text(&reference["valuesKey"]).unwrap_or("values.yaml"), reference["optional"] == true);
    let peer = match request.peer(reference) {
        Err(error) if error.is::<Absent>() && is_optional && request.is_last_try => return Ok(None),
        peer => peer?,
    };
    let layer = match (peer.data()?.get(key), text(&reference["targetPath"])) {
        (None, _) if is_optional => return Ok(None),
        (None, _) => bail!("what its valuesFrom names has no key {}", Shown(key)),
        (Some(text), None) => request.values_in(&peer, key, text)?,
        (Some(text), Some(target)) => {
            let layer = ValuesLayer::assigning(target, text, false, request.place.clone());
            let layer =
                layer.with_context(|| format!("the targetPath {} holds a list, which is not read", Shown(target)))?;
            layer.secret_if(reference["kind"] == "Secret")
        }
    };
    Ok(Some(layer.into()))
}

fn post_renderer(spec: &Value) -> Option<Map<String, Value>> {
    let renderers = items(&spec["postRenderers"]);
    let each = || renderers.iter().map(|it| &it["kustomize"]);
    let patches = each().flat_map(patches_in).collect();
    let images = each().flat_map(|it| items(&it["images"])).cloned().collect();
    (!renderers.is_empty()).then(|| Map::from_iter([("patches".into(), patches), ("images".into(), images)]))
}

fn shortened(name: String) -> String {
    let hash = String::from_iter(Sha256::digest(&name)[..HASH_BYTES].iter().map(|byte| format!("{byte:02x}")));
    let start = name.get(..MAX_NAME - hash.len() - 1).filter(|_| name.len() > MAX_NAME);
    start.map_or(name.clone(), |start| format!("{start}-{hash}"))
}
