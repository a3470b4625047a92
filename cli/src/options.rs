//! Everything but the manifests that decides the answer.

use clusterfit_policy::model::release::Release;
use clusterfit_policy::settings::{Platform, Settings};

use crate::access::Authority;
use crate::images::Images;
use crate::input::Input;
use crate::owners::OwnerName;

/// Sends the objects unless `--as` names someone. No binding is expected to name this user.
pub const INSTALLER: &str = "clusterfit:installer";

pub struct Options {
    /// The policy's settings. Their platform, phase and actions are ignored.
    pub settings: Settings,
    /// The cluster to predict: OpenShift, or plain Kubernetes with our policy enforcing.
    pub platform: Platform,
    pub namespace: Option<String>,
    pub user: Option<String>,
    pub groups: Vec<String>,
    /// The objects that the cluster holds already.
    pub existing: Input,
    /// A live cluster that answers access questions, for the RBAC that is not among the existing objects.
    pub authority: Option<Box<dyn Authority>>,
    pub images: Images,
    pub owners: Vec<OwnerName>,
    /// Objects that an operator has made, whose references show its owners.
    pub owned: Option<Input>,
    pub baseline: Option<Input>,
    /// What had to be assumed about the cluster, as sentences for the report.
    pub assumptions: Vec<String>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            settings: Settings::default(),
            platform: Platform::OpenShift,
            namespace: None,
            user: None,
            groups: Vec::new(),
            existing: Input::default(),
            authority: None,
            images: Images::default(),
            owners: Vec::new(),
            owned: None,
            baseline: None,
            assumptions: Vec::new(),
        }
    }
}

impl Options {
    pub fn release(&self) -> Release {
        self.settings.openshift_version
    }
}
