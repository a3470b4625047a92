//! When an installer creates each object.

use crate::yaml::Node;

/// When an object comes to exist. A pod can rely only on what is there by its own stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Existing,
    /// A Helm pre-install hook, with its weight.
    PreInstall(i64),
    Install,
}

impl Stage {
    pub const HOOK: &str = "helm.sh/hook";
    pub const HOOK_WEIGHT: &str = "helm.sh/hook-weight";

    pub(super) fn of(node: &Node) -> Self {
        let annotation = |key| node.text_at(&["metadata", "annotations", key]).unwrap_or_default();
        if annotation(Self::HOOK).split(',').any(|hook| hook.trim() == "pre-install") {
            Self::PreInstall(annotation(Self::HOOK_WEIGHT).trim().parse().unwrap_or(0))
        } else {
            Self::Install
        }
    }
}
