//! The pods that custom resources make.

use anyhow::Result;
use clusterfit_policy::json::Selector;
use clusterfit_policy::settings::{Layout, TemplateLocation};

use crate::engine::{Engine, Hints};
use crate::judged::Judged;
use crate::offline::Placed;

const PROMETHEUS: &str = "monitoring.coreos.com";
const IN_SPEC: &[&str] = &["spec", "template"];

/// Kinds whose pods the command finds without being told, among them old spellings of built-in ones.
const KNOWN_WORKLOADS: [(&str, &str, &[&str], Layout); 11] = [
    (PROMETHEUS, "Prometheus", &["spec"], Layout::Inline),
    (PROMETHEUS, "PrometheusAgent", &["spec"], Layout::Inline),
    (PROMETHEUS, "Alertmanager", &["spec"], Layout::Inline),
    (PROMETHEUS, "ThanosRuler", &["spec"], Layout::Inline),
    ("argoproj.io", "Rollout", IN_SPEC, Layout::Template),
    ("serving.knative.dev", "Service", IN_SPEC, Layout::Template),
    ("serving.knative.dev", "Configuration", IN_SPEC, Layout::Template),
    ("extensions", "Deployment", IN_SPEC, Layout::Template),
    ("extensions", "DaemonSet", IN_SPEC, Layout::Template),
    ("extensions", "ReplicaSet", IN_SPEC, Layout::Template),
    ("", "DeploymentConfig", IN_SPEC, Layout::Template),
];

/// Judges any object, with the pods that it makes if it is a custom resource.
pub(crate) fn judge<'m>(engine: &Engine<'_>, placed: &Placed<'m>, hints: &Hints) -> Result<Option<Judged<'m>>> {
    let identity = &placed.manifest.identity;
    let is_stated =
        engine.world.settings.pods.templates.iter().any(|stated| identity.is(&stated.api_group, &stated.kind));
    let known = KNOWN_WORKLOADS.into_iter().filter(|(group, kind, ..)| !is_stated && identity.is(group, kind));
    let templates = known.map(|(group, kind, keys, layout)| TemplateLocation {
        api_group: group.into(),
        kind: kind.into(),
        path: Selector::children(keys),
        layout,
    });
    engine.judge(placed, &Hints { templates: templates.collect(), ..hints.clone() })
}

/// Runs once every check has added its reports.
pub(crate) fn finish(_: &mut Judged<'_>) {}
