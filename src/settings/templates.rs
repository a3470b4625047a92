//! Where objects keep their pod templates.

use super::validation::{check_api_group, require};
use crate::json::{Path, ReadError, Selector, declare_struct};
use crate::model::request::Kind;

const IN_SPEC: &[&str] = &["spec", "template"];
const BUILT_IN: [(&str, &str, &[&str]); 8] = [
    ("apps", "Deployment", IN_SPEC),
    ("apps", "ReplicaSet", IN_SPEC),
    ("apps", "StatefulSet", IN_SPEC),
    ("apps", "DaemonSet", IN_SPEC),
    ("batch", "Job", IN_SPEC),
    ("batch", "CronJob", &["spec", "jobTemplate", "spec", "template"]),
    ("", "ReplicationController", IN_SPEC),
    ("apps.openshift.io", "DeploymentConfig", IN_SPEC),
];

/// How a resource holds its pod.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Layout {
    /// `metadata` and `spec`, as in a Deployment.
    #[default]
    Template,
    /// Pod spec fields beside `podMetadata`, for a container that the operator adds: Prometheus-operator's way.
    Inline,
}

impl Layout {
    /// The paths of the pod's metadata and of its spec, for a pod at `path`.
    pub fn metadata_and_spec(self, path: Path) -> (Path, Path) {
        match self {
            Self::Template => (path.clone().key("metadata"), path.key("spec")),
            Self::Inline => (path.clone().key("podMetadata"), path),
        }
    }
}

declare_struct! {
    pub struct TemplateLocation {
        "apiGroup" => api_group: String [default],
        "kind" => kind: String,
        /// JSONPath of child and [*] steps, such as "$.spec.workers[*].template".
        "path" => path: Selector [with = "String"],
    } hidden {
        layout: Layout,
    } then TemplateLocation::check
}

impl TemplateLocation {
    fn check(&self) -> Result<(), ReadError> {
        check_api_group(&self.api_group)?;
        require(&self.kind, "kind")?;
        if self.path == Selector::default() { Err(ReadError::missing("path")) } else { Ok(()) }
    }

    /// Where Kubernetes or OpenShift itself keeps the pods of this kind.
    pub(crate) fn built_in(kind: &Kind<'_>) -> Option<Self> {
        let (.., keys) = BUILT_IN.iter().find(|(group, name, _)| kind.is(group, name))?;
        Some(Self { path: Selector::fixed(keys), ..Self::default() })
    }
}
