//! What an object says that it is.

use clusterfit_policy::owners::{built_in_kinds, split_api_version};
use clusterfit_policy::text::Shown;

use crate::yaml::Node;

#[derive(Clone, Debug, Default)]
pub struct Identity {
    pub api_version: String,
    pub kind: String,
    pub name: String,
    /// As written.
    pub namespace: Option<String>,
}

impl Identity {
    pub(super) fn from_fields(text_at: impl Fn(&[&str]) -> Option<String>) -> Self {
        let filled = |keys: &[&str]| text_at(keys).filter(|text| !text.is_empty());
        Self {
            api_version: filled(&["apiVersion"]).unwrap_or_default(),
            kind: filled(&["kind"]).unwrap_or_default(),
            name: filled(&["metadata", "name"]).or_else(|| filled(&["metadata", "generateName"])).unwrap_or_default(),
            namespace: filled(&["metadata", "namespace"]),
        }
    }

    pub(super) fn of(node: &Node) -> Self {
        Self::from_fields(|keys| node.text_at(keys))
    }

    pub fn group(&self) -> &str {
        split_api_version(&self.api_version).0
    }

    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.kind == kind && self.group() == group
    }

    /// The key and the problem, if no cluster can serve this kind. It would otherwise pass as one that we do not know.
    pub(super) fn slip(&self) -> Option<(&'static str, String)> {
        let (group, version) = split_api_version(&self.api_version);
        let is_name = |text: &str, also: &str| {
            text.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || also.contains(c))
        };
        if !is_name(group, ".-") || !is_name(version, "-") {
            return Some(("apiVersion", format!("{} is not an apiVersion such as apps/v1", Shown(&self.api_version))));
        }
        if !is_name(&self.kind.to_ascii_lowercase(), "-") {
            return Some(("kind", format!("{} is not the name of a kind", Shown(&self.kind))));
        }
        // A custom resource's group has a dot, and `extensions` once had the workloads.
        let undotted = || built_in_kinds().filter(|served| !served.group.contains('.'));
        if group.contains('.') || group == "extensions" || undotted().any(|served| self.is(served.group, served.kind)) {
            return None;
        }
        let meant = undotted().find(|served| served.kind.eq_ignore_ascii_case(&self.kind))?;
        let home = if meant.group.is_empty() { "the core group" } else { meant.group };
        Some((
            "kind",
            format!("there is no {} in {}; did you mean {} in {home}?", self.kind, self.api_version, meant.kind),
        ))
    }

    pub fn describe(&self) -> String {
        format!("{} {}", Shown(&self.kind), Shown(&self.name))
    }
}
