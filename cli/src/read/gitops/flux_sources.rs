//! The source objects of Flux.

use anyhow::{Context, Result, bail};
use clusterfit_policy::text::Shown;
use serde_json::{Value, json};

use super::checkouts::GitSource;
use super::request::{Request, items, scalar, text};
use crate::read::charts::Location;
use crate::tools::helm::Remote;

/// What `flux bootstrap` calls the repository that it has written itself into.
const OWN_SOURCE: &str = "flux-system";

/// The repository behind a reference, and what a path in the source is there.
pub fn git(request: &Request<'_>, reference: &Value, path: &str) -> Result<(GitSource, String)> {
    match text(&reference["kind"]).unwrap_or_default() {
        "GitRepository" if reference["name"] == OWN_SOURCE => {
            Ok((GitSource { address: None, revision: None }, path.to_owned()))
        }
        "GitRepository" => {
            let spec = &request.peer(reference)?.object["spec"];
            let revision =
                ["commit", "name", "semver", "tag", "branch"].iter().find_map(|key| scalar(&spec["ref"][key]));
            Ok((
                GitSource { address: scalar(&spec["url"]).context("its source has no url")?.into(), revision },
                path.into(),
            ))
        }
        "ExternalArtifact" => behind_artifact(request, reference, path),
        kind => bail!("a source of the kind {} is not read. Check the folder that it is made from", Shown(kind)),
    }
}

/// An ArtifactGenerator copies folders of repositories. The finder knows it by the names of its artifacts.
fn behind_artifact(request: &Request<'_>, reference: &Value, path: &str) -> Result<(GitSource, String)> {
    let generator =
        json!({ "kind": "ArtifactGenerator", "name": reference["name"], "namespace": reference["namespace"] });
    let spec = &request.peer(&generator)?.object["spec"];
    let artifacts = items(&spec["artifacts"]).iter().filter(|artifact| artifact["name"] == reference["name"]);
    let wanted = format!("@artifact/{}/", path.trim_start_matches("./").trim_matches(['/', '.']));
    let origin = |copy: &Value| {
        let (alias, folder) = text(&copy["from"])?.strip_prefix('@')?.strip_suffix("**")?.split_once('/')?;
        let source = items(&spec["sources"]).iter().find(|it| it["alias"] == alias && it["kind"] == "GitRepository")?;
        Some((source, format!("{folder}{}", wanted.strip_prefix(text(&copy["to"])?)?)))
    };
    let found = artifacts.flat_map(|artifact| items(&artifact["copy"])).filter_map(origin).next_back();
    let (source, path) = found.context("its artifact is no plain copy of a folder. Check what it is made from")?;
    git(request, source, &path)
}

pub fn in_registry(request: &Request<'_>, reference: &Value) -> Result<Location> {
    let spec = &request.peer(reference)?.object["spec"];
    let version = ["digest", "semver", "tag"].iter().find_map(|key| scalar(&spec["ref"][key]));
    let (address, version) = (text(&spec["url"]).unwrap_or_default(), version.filter(|it| it != "latest"));
    Ok(Location::Remote(Remote::at(address, version.map(|it| it.replace('_', "+")), spec["insecure"] == true)))
}

/// `chart` is the spec of a HelmChart.
pub fn in_helm_repository(request: &Request<'_>, chart: &Value) -> Result<Location> {
    let name = scalar(&chart["chart"]).unwrap_or_default();
    if let Some(copy) = request.shelf.given(&name) {
        return Ok(Location::Copied(copy.to_owned()));
    }
    let spec = &request.peer(&chart["sourceRef"])?.object["spec"];
    let (repository, version) = (scalar(&spec["url"]).unwrap_or_default(), scalar(&chart["version"]));
    Ok(Location::Remote(Remote { repository, name, version, is_plain_http: spec["insecure"] == true }))
}
