//! OpenShift's FeatureGate, which can switch on what a release leaves off by default.

use anyhow::Result;
use serde::Deserialize;

use crate::model::{Manifest, typed};

const POD_SECURITY: &str = "OpenShiftPodSecurityAdmission";

#[derive(Default, Deserialize)]
#[serde(default)]
struct FeatureGate {
    spec: Spec,
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    feature_set: String,
    custom_no_upgrade: Enabled<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    /// One list for each version, of which there are several during an upgrade.
    feature_gates: Vec<Enabled<Gate>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Enabled<T: Default> {
    enabled: Vec<T>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Gate {
    name: String,
}

/// Whether Pod Security refuses pods in a namespace that nobody has labelled.
pub(super) fn enforces_pod_security(manifest: &Manifest) -> Result<bool> {
    let FeatureGate { spec, status } = typed::read(manifest)?;
    let in_force = status.feature_gates.iter().flat_map(|gates| &gates.enabled).map(|gate| &gate.name);
    Ok(["TechPreviewNoUpgrade", "DevPreviewNoUpgrade"].contains(&spec.feature_set.as_str())
        || in_force.chain(&spec.custom_no_upgrade.enabled).any(|name| name == POD_SECURITY))
}
