//! What `why` has found. These types are its JSON output.

use std::fmt::{self, Display};

use clusterfit_policy::text::{Shown, clip, is_invisible};
use serde::Serialize;

use crate::model::{Cure, Loss};
use crate::text::secrets::Secrets;
use crate::tools::api_server::Resource;

const EVIDENCE_BYTES: usize = 400;

#[derive(Serialize)]
pub struct Answer {
    pub cluster: String,
    pub scope: String,
    pub stuck: Vec<Diagnosis>,
    /// What could not be read, and so may hide more. With any of these, an empty `stuck` is no pass.
    pub unchecked: Vec<String>,
    pub assumptions: Vec<String>,
    pub notes: Vec<String>,
}

impl Answer {
    pub(super) fn new(cluster: String, scope: String) -> Self {
        let (stuck, unchecked, assumptions, notes) = Default::default();
        Self { cluster, scope, stuck, unchecked, assumptions, notes }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct ObjectName {
    pub namespace: Option<String>,
    pub kind: String,
    pub name: String,
    /// As kubectl takes it.
    #[serde(skip)]
    pub resource: String,
}

impl ObjectName {
    pub(super) fn new(resource: &Resource, namespace: Option<String>, name: Option<String>) -> Self {
        Self { namespace, kind: resource.kind.clone(), name: name.unwrap_or_default(), resource: resource.qualified() }
    }
}

impl Display for ObjectName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", Shown(&self.kind), Shown(&self.name))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Problem {
    MissingServiceAccount,
    PodsRefused,
    WontStart,
    AssignedUid,
    TakenOver,
    LowPort,
    NoEscalation,
    VolumeAccess,
    ReadOnlyRoot,
    SlowVolume,
    BlockedRollout,
    /// It crashes, and lacks something that it has on plain Kubernetes.
    LikelyRestricted,
    OwnerReference,
    MissingPermission,
    RbacSubresource,
    StuckDeleting,
    /// The object is stuck, but not over who its pods run as or who may own what.
    Other,
}

#[derive(Serialize)]
pub struct Diagnosis {
    #[serde(flatten)]
    pub object: ObjectName,
    pub problem: Problem,
    /// One sentence, which starts with the object.
    pub cause: String,
    pub evidence: Vec<String>,
    /// Alternatives, the best first.
    pub cures: Vec<Offer>,
    pub notes: Vec<String>,
}

impl Diagnosis {
    /// `cause` reads on from the object's name.
    pub(super) fn new(object: &ObjectName, problem: Problem, cause: impl Display) -> Self {
        let (evidence, cures, notes) = Default::default();
        Self { object: object.clone(), problem, cause: format!("{object} {cause}."), evidence, cures, notes }
    }

    pub(super) fn none_of_ours(object: &ObjectName, what: impl Display) -> Self {
        Self::new(object, Problem::Other, format!("{what}. The cause is none that clusterfit knows"))
    }

    /// What we can cure comes first.
    pub(super) fn rank(&self) -> (bool, &ObjectName) {
        (self.problem == Problem::Other, &self.object)
    }
}

/// A cure, with what makes it on this cluster.
pub struct Offer {
    pub cure: Cure,
    /// To be read before its grants are applied.
    pub warnings: Vec<String>,
    /// For a POSIX shell, in this order. There are none where the cure lies outside the cluster.
    pub commands: Vec<String>,
    /// Whether the commands grant something that the person logged in does not hold.
    pub needs_admin: bool,
    pub delivery: Delivery,
}

/// How a change of a workload reaches its pods.
#[derive(PartialEq)]
pub enum Delivery {
    Direct,
    /// A Job's template cannot change.
    NewJob,
    /// Nor can a StatefulSet's claim templates.
    NewStatefulSet,
    /// A Pod cannot be changed, and no command makes it again.
    NewPod,
    /// The operator of this object would undo a patch.
    Operator(String),
}

impl Offer {
    pub(super) fn of(cure: Cure, commands: Vec<String>) -> Self {
        Self { cure, warnings: Vec::new(), commands, needs_admin: false, delivery: Delivery::Direct }
    }

    pub(super) fn new(advice: impl Into<String>, commands: Vec<String>) -> Self {
        Self::of(Cure::advice(advice), commands)
    }

    pub(super) fn advice(advice: impl Into<String>) -> Self {
        Self::new(advice, Vec::new())
    }

    /// This one, and then the other.
    pub(super) fn then(mut self, other: Self) -> Self {
        self.commands.extend(other.commands);
        Self { cure: self.cure.and(other.cure), needs_admin: self.needs_admin || other.needs_admin, ..self }
    }

    /// Cures are offered in this order.
    pub(super) fn harm(&self) -> (bool, bool) {
        let is_drastic = self.delivery == Delivery::NewStatefulSet || self.cure.losses.contains(&Loss::SeLinux);
        (self.cure.risks_data(), is_drastic)
    }
}

/// Text from the cluster with its source, on one line of bounded length and without credentials.
pub(super) fn evidence(source: impl Display, text: &str) -> String {
    format!("{source}: {}", clip(Secrets::default().hide(text).trim(), EVIDENCE_BYTES).replace(is_invisible, " "))
}
