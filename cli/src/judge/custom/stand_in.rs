//! The object that the engine judges in place of a resource whose pods had to be put together.

use std::collections::BTreeMap;
use std::sync::Arc;

use clusterfit_policy::json::{Path, Selector, Step};
use clusterfit_policy::settings::{Layout, TemplateLocation};
use serde_json::{Value, json};

use super::draft::Draft;

use crate::model::{Identity, Origin};

/// The key of the stand-in's list of pods.
const PODS: &str = "assembledPods";

pub(crate) fn is_in_pod(path: &Path) -> bool {
    matches!(path.steps().first(), Some(Step::Key(key)) if key == PODS)
}

/// Its JSON, and where that keeps the pods.
pub(super) fn of(identity: &Identity, resource: &Value, pods: &[Draft]) -> (Arc<str>, TemplateLocation) {
    let stand_in = json!({
        "apiVersion": identity.api_version,
        "kind": identity.kind,
        "metadata": resource["metadata"],
        PODS: Vec::from_iter(pods.iter().map(|pod| &pod.workload)),
    });
    let location = TemplateLocation {
        api_group: identity.group().into(),
        kind: identity.kind.clone(),
        path: Selector::children(&[PODS]).each().then(&["template"]),
        layout: Layout::Template,
    };
    (stand_in.to_string().into(), location)
}

/// The origins of all the pods, by their paths in the stand-in.
pub(super) fn origins(pods: Vec<Draft>) -> BTreeMap<Path, Origin> {
    let of_pod = |(index, pod): (usize, Draft)| {
        pod.origins.into_iter().map(move |(path, origin)| (Path::of(&[PODS]).index(index).join(&path), origin))
    };
    pods.into_iter().enumerate().flat_map(of_pod).collect()
}
