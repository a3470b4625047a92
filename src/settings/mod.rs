//! The policy's settings. The doc comments here become the descriptions in the JSON Schema.

mod exempt;
mod owners;
mod pods;

pub use exempt::Exempt;
pub use owners::{OwnerKind, Owners, ProtectedFinalizer};
pub use pods::{Images, Layout, Pods, ProfileSource, RepairKind, TemplateLocation};

use crate::decision::Outcome;
use crate::json::{Keys, Path, ReadError, Reader, read_enum, read_struct};
use crate::model::release::Release;
use crate::namespaces::Pool;

/// Settings of the clusterfit policy. Every key is optional.
#[derive(Clone, Debug, Default)]
#[cfg_attr(
    feature = "schema",
    derive(schemars::JsonSchema),
    schemars(default, deny_unknown_fields, rename_all = "camelCase")
)]
pub struct Settings {
    pub platform: Platform,
    /// The OpenShift release whose default SCCs, safe sysctls and admission rules apply.
    pub openshift_version: Release,
    pub phase: Phase,
    pub exempt: Exempt,
    pub pods: Pods,
    pub owners: Owners,
    pub namespaces: Namespaces,
}
read_struct!(Settings {
    "platform" => platform,
    "openshiftVersion" => openshift_version,
    "phase" => phase,
    "exempt" => exempt,
    "pods" => pods,
    "owners" => owners,
    "namespaces" => namespaces,
});

impl Settings {
    pub fn parse(json: &str) -> Result<Self, ReadError> {
        Reader::document::<Option<Self>>(json, Keys::RefuseUnknown).map(Option::unwrap_or_default)
    }

    /// The checks that are made once, when the policy is loaded, and not on every request.
    pub fn check(&self) -> Result<(), ReadError> {
        self.pods.check().map_err(|error| error.under(Path::of(&["pods"])))
    }
}

/// kubernetes: the policy enforces. openshift: the cluster enforces, and the policy predicts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename_all = "lowercase"))]
pub enum Platform {
    #[default]
    Kubernetes,
    OpenShift,
}
read_enum!(Platform { "kubernetes" => Kubernetes, "openshift" => OpenShift });

/// The kind of webhook that the policy is installed as. A validating one never returns a patch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename_all = "lowercase"))]
pub enum Phase {
    #[default]
    Mutating,
    Validating,
}
read_enum!(Phase { "mutating" => Mutating, "validating" => Validating });

/// What a violation gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename_all = "lowercase"))]
pub enum Action {
    Ignore,
    #[default]
    Warn,
    Deny,
    Repair,
}
read_enum!(Action { "ignore" => Ignore, "warn" => Warn, "deny" => Deny, "repair" => Repair });

impl Action {
    pub fn enforces(self) -> bool {
        matches!(self, Self::Deny | Self::Repair)
    }

    /// The outcome of a violation that is not repaired.
    pub fn on_violation(self) -> Outcome {
        if self.enforces() { Outcome::Refused } else { Outcome::Warned }
    }
}

/// Ranges for namespaces, on platform kubernetes.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(default, deny_unknown_fields))]
pub struct Namespaces {
    /// The IDs to allocate from and the size of a block, such as "1000000000-1999999999/10000".
    #[cfg_attr(feature = "schema", schemars(with = "Option<String>"))]
    pub pool: Option<Pool>,
}
read_struct!(Namespaces { "pool" => pool });

fn require(text: &str, key: &'static str) -> Result<(), ReadError> {
    if text.is_empty() { Err(ReadError::missing(key)) } else { Ok(()) }
}

/// `apps/v1` in place of `apps` would match nothing, silently.
fn check_api_group(group: &str) -> Result<(), ReadError> {
    if group.contains('/') {
        return Err(ReadError::at(Path::of(&["apiGroup"]), "must be a group without its version, such as apps"));
    }
    Ok(())
}
