//! The committed files that come from the code. `make generate` writes them, and a test fails if one is stale.

use std::collections::BTreeMap;

use anyhow::Result;
use clusterfit::report::explain;
use clusterfit_policy::Rule;
use clusterfit_policy::settings::Settings;
use serde_json::{Value, json};

use crate::story::{self, Story};
use crate::{Call, Exchange, Module, in_repository, read_documents};

/// Artifact Hub requires the date of each version.
const RELEASED_AT: &str = "2026-12-30T00:00:00Z";

/// By path in the repository.
pub fn files(module: &Module) -> Result<BTreeMap<String, String>> {
    let pretty = |value: &Value| format!("{value:#}\n");
    let pages: String = Rule::ALL.iter().map(|rule| format!("\n{}", explain::page(*rule))).collect();
    let mut files = BTreeMap::from([
        ("artifacthub-pkg.yml".to_owned(), artifact_hub_package()?),
        ("settings.schema.json".to_owned(), pretty(&schema())),
        (
            "docs/reference/rules.md".to_owned(),
            format!(
                "# Rules\n\n`clusterfit explain RULE` prints the same pages; `make generate` writes this file.\n{pages}"
            ),
        ),
    ]);
    for name in story::NAMES {
        let story = Story::load(name)?;
        for action in story::ACTIONS {
            let settings = story.settings(action);
            files.insert(format!("test_data/stories/{name}/{action}.json"), pretty(&settings));
            for request in &story.requests {
                let stem = format!(
                    "test_data/stories/{name}/{}",
                    request["kind"]["kind"].as_str().unwrap_or_default().to_lowercase()
                );
                let exchanges = module.validate(request, &settings, &story.cluster)?.exchanges;
                files.insert(format!("{stem}.json"), pretty(request));
                files.insert(format!("{stem}.{action}.replay.yml"), recording(&exchanges));
            }
        }
    }
    Ok(files)
}

pub fn schema() -> Value {
    schemars::schema_for!(Settings).to_value()
}

/// The fields that `kwctl scaffold artifacthub` writes, without the time of day and without needing kwctl.
fn artifact_hub_package() -> Result<String> {
    let metadata = read_documents("metadata.yml")?.remove(0);
    let annotation = |key: &str| metadata["annotations"][key].as_str().unwrap_or_default();
    let policy = |key: &str| annotation(&format!("io.kubewarden.policy.{key}"));
    let image = format!("{}:v{}", policy("ociUrl"), policy("version"));
    let package = json!({
        "version": policy("version"),
        "name": policy("title"),
        "displayName": annotation("io.artifacthub.displayName"),
        "createdAt": RELEASED_AT,
        "description": policy("description"),
        "license": policy("license"),
        "containersImages": [{ "name": "policy", "image": image }],
        "keywords": Vec::from_iter(annotation("io.artifacthub.keywords").split(", ")),
        "install": format!("Pull it with `kwctl pull {image}`, or install it as docs/guides/policy.md describes."),
        "annotations": {
            "kubewarden/mutation": metadata["mutating"].to_string(),
            "kubewarden/resources": annotation("io.artifacthub.resources"),
            "kubewarden/rules": metadata["rules"].to_string(),
            "kubewarden/contextAwareResources": metadata["contextAwareResources"].to_string(),
            "kubewarden/questions-ui": std::fs::read_to_string(in_repository("questions-ui.yml"))?,
        },
    });
    let lines: String =
        package.as_object().into_iter().flatten().map(|(key, value)| format!("{key}: {value}\n")).collect();
    Ok(format!("# `make generate` writes this from metadata.yml and questions-ui.yml.\n{lines}"))
}

/// The format of kwctl's `--replay-host-capabilities-interactions`.
fn recording(exchanges: &[Exchange]) -> String {
    let item = |Exchange { call, answer }: &Exchange| {
        let (tag, fields) = match call {
            Call::Get(request) => ("KubernetesGetResource", json!(request)),
            Call::List(request) => ("KubernetesListResourceAll", json!(request)),
            Call::CanI(request) => (
                "KubernetesCanI",
                json!({ "request": request.subject_access_review, "disable_cache": request.disable_cache }),
            ),
            Call::Image(image) => ("OciManifestAndConfig", json!({ "image": image })),
        };
        let (outcome, key, text) =
            answer.as_ref().map_or_else(|error| ("Error", "message", error), |json| ("Success", "payload", json));
        format!(
            "- type: Exchange\n  request: |\n    !{tag} {fields}\n  response:\n    type: {outcome}\n    {key}: |\n      {text}\n"
        )
    };
    if exchanges.is_empty() { "[]\n".to_owned() } else { exchanges.iter().map(item).collect() }
}
