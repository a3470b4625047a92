//! What an object says that it is.

use clusterfit_policy::model::kinds::split_api_version;
use clusterfit_policy::text::Shown;

use crate::text::yaml::Node;

/// The kinds that can change the verdict on an object of another unit.
const KINDS_WITH_REACH: [&str; 9] = [
    "Role",
    "ClusterRole",
    "RoleBinding",
    "ClusterRoleBinding",
    "SecurityContextConstraints",
    "Namespace",
    "CSIDriver",
    "PersistentVolume",
    "PersistentVolumeClaim",
];

#[derive(Clone, Debug, Default)]
pub struct Identity {
    pub api_version: String,
    pub kind: String,
    pub name: String,
    /// As written.
    pub namespace: Option<String>,
}

impl Identity {
    pub(crate) fn from_fields(text_at: impl Fn(&[&str]) -> Option<String>) -> Self {
        let filled = |keys: &[&str]| text_at(keys).filter(|text| !text.is_empty());
        Self {
            api_version: filled(&["apiVersion"]).unwrap_or_default(),
            kind: filled(&["kind"]).unwrap_or_default(),
            name: filled(&["metadata", "name"]).or_else(|| filled(&["metadata", "generateName"])).unwrap_or_default(),
            namespace: filled(&["metadata", "namespace"]),
        }
    }

    pub(crate) fn of(node: &Node) -> Self {
        Self::from_fields(|keys| node.text_at(keys))
    }

    pub fn group(&self) -> &str {
        split_api_version(&self.api_version).0
    }

    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.kind == kind && self.group() == group
    }

    pub fn has_reach(&self) -> bool {
        KINDS_WITH_REACH.contains(&self.kind.as_str())
    }

    pub fn describe(&self) -> String {
        format!("{} {}", Shown(&self.kind), Shown(&self.name))
    }
}
