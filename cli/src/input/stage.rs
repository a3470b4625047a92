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

    /// When the RBAC that is granted to an object of this stage must be installed.
    pub fn grant_timing(self) -> GrantTiming {
        match self {
            Self::PreInstall(weight) => GrantTiming::AsHook { weight: weight.saturating_sub(1) },
            Self::Existing | Self::Install => GrantTiming::WithRelease,
        }
    }

    pub(super) fn of(node: &Node) -> Self {
        let annotation = |key| node.text_at(&["metadata", "annotations", key]).unwrap_or_default();
        if annotation(Self::HOOK).split(',').any(|hook| hook.trim() == "pre-install") {
            Self::PreInstall(annotation(Self::HOOK_WEIGHT).trim().parse().unwrap_or(0))
        } else {
            Self::Install
        }
    }
}

/// When a grant is installed. Of two timings, the lesser also serves the objects that need the greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum GrantTiming {
    /// Before everything that needs it. Helm leaves such a hook in place, even when it deletes the release.
    AsHook {
        weight: i64,
    },
    WithRelease,
}

impl GrantTiming {
    /// The annotations that make Helm install an object at this time.
    pub fn annotations(self) -> Vec<(&'static str, String)> {
        match self {
            Self::AsHook { weight } => {
                vec![(Stage::HOOK, "pre-install,pre-upgrade".into()), (Stage::HOOK_WEIGHT, weight.to_string())]
            }
            Self::WithRelease => Vec::new(),
        }
    }
}
