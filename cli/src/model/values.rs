//! A change of a chart's values, and what it costs.

use clusterfit_policy::json::Path;
use serde_json::Value;

/// The values that the search has found for a chart.
#[derive(Clone, Debug, PartialEq)]
pub struct ChartValues {
    /// As the user named it.
    pub chart: String,
    /// What installs it and keeps its values, such as `HelmRelease web`.
    pub installer: Option<String>,
    pub changes: Vec<ValueChange>,
    /// With them the chart grants itself an SCC.
    pub needs_admin: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ValueChange {
    pub key: Path,
    /// Null unsets the key. None for a list or a document that repeats the user's texts, which may be secret.
    pub value: Option<Value>,
    /// Whether the chart's authors meant it for OpenShift.
    pub is_switch: bool,
}

/// Objects are named by their kind and name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ValuesLoss {
    /// What each of these workloads loses in or with a container.
    Container {
        lost: Lost,
        container: String,
        workloads: Vec<String>,
    },
    /// The chart makes these objects, and pods then run under these profiles.
    Grant {
        objects: Vec<String>,
        profiles: Vec<String>,
    },
    /// These workloads get other IDs beside claims that the chart makes.
    EarlierInstall(Vec<String>),
    /// These workloads get a UID in place of root, or of a user that is not known.
    ImageUser(Vec<String>),
    /// These keys hold an ID from the namespace's range.
    PinnedIds(Vec<Path>),
    SideEffect {
        object: String,
        fields: Vec<Path>,
    },
    /// The search stopped after this many renders.
    CutShort(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Lost {
    /// Root, capabilities, sysctls, or being privileged.
    Powers(Vec<String>),
    InitContainer(Option<Chore>),
    Hardening(Vec<Hardening>),
}

/// An init container's work that OpenShift does itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Chore {
    SetsOwners,
    RaisesMapCount,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Hardening {
    ReadOnlyRoot,
    NoEscalation,
    NoCapabilities,
    NonRoot,
    Seccomp,
}
