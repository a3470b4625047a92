//! Everything but the manifests that decides the answer.

use std::collections::{BTreeMap, BTreeSet};

use clusterfit_policy::Release;
use clusterfit_policy::settings::{Platform, Settings};

use super::access::Authority;
use super::input::Input;
use super::level::Level;
use super::operator_source::OperatorSource;
use super::owners::{AddedOwners, Evidence};
use super::ownership::OwnerName;
use super::repairs::Repairs;
use crate::tools::images::Images;

/// Stands for the namespace of objects that name none, where nothing hints at one.
pub const UNNAMED_NAMESPACE: &str = "my-namespace";

/// Sends the objects unless `--as` names someone. No binding is expected to name this user.
pub const INSTALLER: &str = "clusterfit:installer";

pub struct Options {
    /// The policy's settings. Their platform, phase, actions and repairs are ignored.
    pub settings: Settings,
    pub repairs: Repairs,
    /// The cluster to predict.
    pub platform: Platform,
    /// Whether pods meet SCCs or our policy's profiles. If not, there is only Pod Security.
    pub has_profiles: bool,
    /// The level that is enforced in a namespace with no label.
    pub pod_security: Option<Level>,
    pub namespace: Option<String>,
    pub user: Option<String>,
    pub groups: Vec<String>,
    /// The objects that the cluster holds already.
    pub existing: Input,
    /// The namespaces of a live cluster whose claims may not be listed, and so are not among the existing objects.
    pub hidden_claims: BTreeSet<String>,
    /// A live cluster that answers access questions, for the RBAC that is not among the existing objects.
    pub authority: Option<Box<dyn Authority>>,
    pub images: Images,
    pub owners: Vec<OwnerName>,
    /// The references on objects that operators have made, which show their owners.
    pub evidence: Evidence,
    /// By the name of a new Namespace.
    pub added_owners: BTreeMap<String, AddedOwners>,
    pub baseline: Option<Input>,
    pub source: Option<OperatorSource>,
    /// The `apiVersion` and the kind of all that a live cluster serves.
    pub served_kinds: Option<Vec<(String, String)>>,
    pub seen_in_full: SeenInFull,
    /// What had to be assumed about the cluster, as sentences for the report.
    pub assumptions: Vec<String>,
}

/// What a live cluster has listed, so that one which is not among the existing objects does not exist.
#[derive(Clone, Copy, Default)]
pub struct SeenInFull {
    /// Outside the namespaces of [`Options::hidden_claims`].
    pub claims: bool,
    pub csi_drivers: bool,
    pub roles: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            settings: Settings::default(),
            repairs: Repairs::default(),
            platform: Platform::OpenShift,
            has_profiles: true,
            pod_security: None,
            namespace: None,
            user: None,
            groups: Vec::new(),
            existing: Input::default(),
            hidden_claims: BTreeSet::new(),
            authority: None,
            images: Images::default(),
            owners: Vec::new(),
            evidence: Evidence::default(),
            added_owners: BTreeMap::new(),
            baseline: None,
            source: None,
            served_kinds: None,
            seen_in_full: SeenInFull::default(),
            assumptions: Vec::new(),
        }
    }
}

impl Options {
    /// Plain Kubernetes leaves that plugin off, but a live cluster may have it.
    pub fn checks_owners(&self) -> bool {
        self.has_profiles || self.served_kinds.is_some()
    }

    pub fn release(&self) -> Release {
        self.settings.openshift_version
    }
}
