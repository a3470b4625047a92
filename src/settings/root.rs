//! The settings as a whole.

use super::exempt::Exempt;
use super::modes::{Phase, Platform};
use super::owners::Owners;
use super::pods::Pods;
use crate::json::{Keys, Path, ReadError, Reader, declare_struct};
use crate::model::namespace::Mode;
use crate::model::pool::Pool;
use crate::model::release::Release;

declare_struct! {
    /// Settings of the clusterfit policy. Every key is optional.
    pub struct Settings [default] {
        "platform" => platform: Platform,
        /// The OpenShift release whose default SCCs, safe sysctls and admission rules apply.
        "openshiftVersion" => openshift_version: Release,
        "phase" => phase: Phase,
        "exempt" => exempt: Exempt,
        "pods" => pods: Pods,
        "owners" => owners: Owners,
        "namespaces" => namespaces: Namespaces,
    }
}

impl Settings {
    pub fn parse(json: &str) -> Result<Self, ReadError> {
        Reader::document::<Option<Self>>(json, Keys::RefuseUnknown).map(Option::unwrap_or_default)
    }

    /// The checks that are made once, when the policy is loaded, and not on every request.
    pub fn check(&self) -> Result<(), ReadError> {
        self.pods.check(self.openshift_version).map_err(|error| error.under(Path::of(&["pods"])))
    }

    /// Whether the API server takes `hostUsers`, `procMount` and `image` volumes out of a pod, since their feature
    /// gates are off. On plain Kubernetes the release does not tell.
    pub fn drops_gated_fields(&self) -> bool {
        self.platform == Platform::OpenShift && self.openshift_version < Release::V4_20
    }

    /// The IDs from which every namespace will get its range, if anything allocates ranges.
    pub(crate) fn allocating_pool(&self) -> Option<Pool> {
        match self.platform {
            Platform::OpenShift => Some(Pool::OPENSHIFT),
            Platform::Kubernetes => self.namespaces.pool,
        }
    }
}

declare_struct! {
    /// What new namespaces get.
    pub struct Namespaces [default] {
        /// On platform kubernetes, the IDs to allocate from and the size of a block, such as "1000000000-1999999999/10000".
        "pool" => pool: Option<Pool> [with = "Option<String>"],
        /// The label clusterfit/mode of a new namespace that has none.
        "mode" => mode: Option<Mode>,
    }
}
