//! What `fix` may change.

use clusterfit_policy::settings::RepairKind;

#[derive(Clone, Debug, PartialEq)]
pub struct Repairs {
    /// The engine's, in the order of trying.
    pub kinds: Vec<RepairKind>,
    /// Whether it may write what Pod Security asks for.
    pub hardens: bool,
    /// Whether it chooses by what an image is seen to need, and adds what keeps the pod running.
    pub follows_evidence: bool,
    /// Whether a grant follows, so that it may write down a need which only a grant allows.
    pub expects_grant: bool,
    /// Whether the pods have just been hardened, so that their UIDs and capabilities may be ours.
    pub follows_hardening: bool,
}

impl Default for Repairs {
    /// A user namespace needs nothing of an image, so it comes first until the image has been read.
    fn default() -> Self {
        let kinds = vec![RepairKind::UserNamespace, RepairKind::DropIds];
        Self { kinds, hardens: true, follows_evidence: true, expects_grant: false, follows_hardening: false }
    }
}

impl Repairs {
    /// These and no others.
    pub fn only(kinds: Vec<RepairKind>) -> Self {
        Self { kinds, hardens: false, follows_evidence: false, expects_grant: false, follows_hardening: false }
    }

    pub fn reversed(&self) -> Self {
        Self { kinds: self.kinds.iter().rev().copied().collect(), ..self.clone() }
    }
}
