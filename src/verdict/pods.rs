//! What can be said about a pod or a pod template.

use super::listed::Listed;
use super::repairs::{IdChange, Obstacle, RemovedValue};
use super::violations::Violation;
use crate::cure::Cure;
use crate::json::{Edit, Path};
use crate::lookup::LookupError;
use crate::model::grant::Subject;
use crate::model::image::ImageUser;
use crate::model::ranges::RangeKey;
use crate::model::sysctl::Reach;

pub(crate) enum PodMatter {
    Refused(Box<Refusal>),
    Repaired {
        profile: String,
        repair: MadeRepair,
    },
    /// An update has got back the IDs of the stored template.
    KeptIds(Vec<IdChange>),
    /// The pod would use the namespace's IDs on this claim.
    UnmarkedClaim {
        path: Path,
        profile: String,
        claim: String,
    },
    UnknownPin {
        path: Path,
        name: String,
        known: Vec<String>,
    },
    ChangedPin {
        path: Path,
        new: Option<String>,
        old: Option<String>,
    },
    IncompleteScc {
        path: Path,
        name: String,
        key: &'static str,
        reason: &'static str,
    },
    MissingRange(RangeKey),
    InvalidRange(RangeKey, String),
    Images(Box<ImageTrouble>),
    UnknownImage(LookupError),
    Kubelet(Listed<(Path, KubeletFault)>),
    /// A path in `pods.templates` leads to nothing, or here to something that is no pod template.
    NoTemplate(Option<Path>),
}

/// No usable profile admits the pod.
pub(crate) struct Refusal {
    pub closest: Closest,
    /// The other usable profiles that someone has written, each with its first violation.
    pub others: Vec<(String, Listed<Violation>)>,
    pub obstacles: Vec<Obstacle>,
    /// The best first.
    pub cures: Vec<Cure>,
    /// The cures hold for a new Pod, since this one also lacks defaults.
    pub needs_new_pod: bool,
}

/// What a refusal is explained by.
pub(crate) enum Closest {
    /// The usable profile that the pod comes closest to.
    Profile(String, Listed<Violation>),
    UnusablePin {
        path: Path,
        name: String,
        subjects: Vec<Subject>,
        violations: Listed<Violation>,
    },
    NoneUsable {
        path: Path,
        subjects: Vec<Subject>,
    },
}

pub(crate) enum MadeRepair {
    /// With the IDs that are written in their place, or the annotation that pins the profile.
    Removed { values: Listed<RemovedValue>, assigned: Vec<IdChange>, pin: Option<Path> },
    /// The IDs that the profile would fill in are written out.
    Assigned(Vec<IdChange>),
    /// With the path of `hostUsers`.
    UserNamespace(Path),
    /// With the path of the sysctls.
    LowPort(Path, i64),
    /// Another profile is taken in place of the winner. A template needs an annotation for that.
    Moved { from: Box<ImageTrouble>, pin: Option<Path> },
}

/// The profile that admits a pod.
pub(crate) struct Admission {
    pub profile: String,
    pub reason: Reason,
    pub spec: Path,
    pub defaults: Vec<Edit>,
    pub is_range_known: bool,
}

pub(crate) enum Reason {
    Won(Rank, Permit),
    SuitsImages,
}

/// Why a profile comes before the others.
pub(crate) enum Rank {
    Pinned,
    Priority(i64),
    FirstListed,
    MostRestrictive,
}

/// Why a pod may use a profile.
pub(crate) enum Permit {
    ServiceAccount(String),
    Requester,
    Everyone,
    AlreadyAdmitted,
}

/// The winning profile admits the pod, but does not suit its images.
pub(crate) struct ImageTrouble {
    pub profile: String,
    pub reason: Reason,
    pub containers: Listed<ImageFinding>,
    /// A usable profile that suits them, and the edit that asks for it.
    pub better: Option<(String, Edit)>,
    pub is_pinned: bool,
    pub obstacle: Option<Obstacle>,
}

pub(crate) struct ImageFinding {
    pub path: Path,
    pub image: String,
    pub fault: ImageFault,
}

pub(crate) enum ImageFault {
    Root,
    NamedUser(String),
    WrittenRoot,
    UnknownUser,
    UidReplaced { uid: i64, assigned: Option<i64> },
}

/// Why a node will not start a pod that is admitted.
pub(crate) enum KubeletFault {
    RootUnderNonRoot {
        container: String,
    },
    /// Nothing assigns a UID, and the image's user is root or a name.
    ImageUnderNonRoot {
        image: String,
        user: ImageUser,
    },
    /// The sysctl would change the node itself.
    NodeSysctl(String, Reach),
    UnsafeSysctl(String),
    /// The pod has a user namespace, which does not map the IDs that this profile assigns.
    UnmappedIds {
        profile: String,
    },
}
