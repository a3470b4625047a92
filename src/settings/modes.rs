//! Who enforces, in which webhook, and how strictly.

use crate::json::declare_enum;

declare_enum! {
    /// kubernetes: the policy enforces. openshift: the cluster enforces, and the policy predicts.
    #[derive(Default)]
    pub enum Platform {
        #[default]
        "kubernetes" => Kubernetes,
        "openshift" => OpenShift,
    }
}

declare_enum! {
    /// The kind of webhook that the policy is installed as. A validating one never returns a patch.
    #[derive(Default)]
    pub enum Phase {
        #[default]
        "mutating" => Mutating,
        "validating" => Validating,
    }
}

declare_enum! {
    /// What a violation gives.
    #[derive(Default)]
    pub enum Action {
        "ignore" => Ignore,
        #[default]
        "warn" => Warn,
        "deny" => Deny,
        "repair" => Repair,
    }
}

impl Action {
    pub fn enforces(self) -> bool {
        matches!(self, Self::Deny | Self::Repair)
    }
}
