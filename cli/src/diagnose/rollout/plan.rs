//! What `rollout` has found. These types are its JSON output.

use serde::Serialize;

use super::ids::PodIds;
use crate::diagnose::answer::ObjectName;
use crate::diagnose::judge::Granting;
use crate::model::Cure;
use crate::text::json_patch::Operation;

#[derive(Serialize)]
pub struct Rollout {
    pub cluster: String,
    pub namespaces: Vec<Plan>,
    /// What could not be read. With any of these, no namespace is safe to switch.
    pub unchecked: Vec<String>,
    pub assumptions: Vec<String>,
}

#[derive(Serialize)]
pub struct Plan {
    pub namespace: String,
    /// Its mode today.
    pub mode: &'static str,
    pub workloads: Vec<Forecast>,
    #[serde(rename = "safe")]
    pub is_safe: bool,
    /// For a POSIX shell, in this order. The label is among them only if the switch is safe.
    pub commands: Vec<String>,
}

/// `after` and `verdict` are for the label alone, without the other commands.
#[derive(Serialize)]
pub struct Forecast {
    #[serde(flatten)]
    pub object: ObjectName,
    pub today: PodIds,
    pub after: Option<PodIds>,
    /// Those that may hold data.
    pub volumes: Vec<String>,
    pub verdict: Fate,
    pub keeping: Keeping,
    /// The tool that has installed it, and would undo a patch.
    pub installer: Option<&'static str>,
    /// Its claims, and once their marks have been reviewed, those that must get one.
    #[serde(skip)]
    pub claims: Vec<String>,
    #[serde(skip)]
    pub has_pods: bool,
}

impl Keeping {
    pub fn granting(&self) -> Option<&Granting> {
        if let Self::Grant { granting, .. } = self { granting.as_ref() } else { None }
    }
}

impl Forecast {
    pub fn is_blocked(&self) -> bool {
        !matches!(self.keeping, Keeping::Nothing | Keeping::Grant { .. })
    }
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fate {
    Admitted,
    Repaired,
    Refused,
}

/// How a workload comes through the switch unharmed, or why it does not.
#[derive(Serialize)]
#[serde(rename_all = "kebab-case", tag = "by")]
pub enum Keeping {
    /// Its IDs stay, or it has no data and its images are seen to run under the new ones.
    Nothing,
    Grant {
        scc: String,
        /// None if its account may use the SCC already.
        #[serde(skip)]
        granting: Option<Granting>,
        /// Empty if the grant is enough.
        pin: Vec<Operation>,
    },
    /// It needs a pin, and its template cannot change or is an operator's.
    CannotChange,
    /// Its priority class says that the cluster needs it, and so may our server, to come back after an outage.
    Exemption,
    /// It names the namespace's IDs, but has no Pod to show that this claim's data is theirs.
    UnmarkedClaim { claim: String },
    /// With the best cure that is left.
    NoGrant {
        #[serde(skip)]
        cure: Option<Cure>,
    },
}
