//! The ways out of a finding, as data. `wording` has the sentence of each.

use std::sync::Arc;

use crate::json::{Edit, Value};
use crate::model::grant::Grant;
use crate::model::release::Release;
use crate::model::rule::Rule;
use crate::model::scc::Scc;

/// Each cure that names a profile has been judged under it.
#[derive(Clone, Debug, PartialEq)]
pub enum Cure {
    /// Takes out values, so that the profile assigns its own. `only` is the rule, if there is one value.
    Remove {
        edits: Vec<Edit>,
        only: Option<Rule>,
    },
    /// The same removal, beside a volume that may hold data.
    RemoveDespiteData(Vec<Edit>),
    /// These init containers have privileges only to set the owners of files.
    DropInitContainers {
        names: Vec<String>,
        /// A volume may hold data, which the assigned IDs would then be used on.
        risks_data: bool,
    },
    RestoreRange,
    ChangeOwnerOfData,
    /// Write allowed values into the refused fields.
    Comply,
    /// The same, where they hold IDs that data may belong to.
    ComplyDespiteData,
    /// The Pod lacks only defaults, which a new Pod gets.
    RecreatePod,
    /// The Pod lacks only defaults, since a container came after they were filled in.
    WriteDefaults,
    UserNamespace {
        edits: Vec<Edit>,
        profile: String,
        has_claim: bool,
        /// The profile fills in an `fsGroup`, beside a volume that may hold data.
        regroups_data: bool,
    },
    /// Changes one key of an SCC that the pod may use already. Without a value, the key goes.
    WidenScc {
        line: SccKey,
        value: Option<Value>,
    },
    /// Points the pod's `required-scc` at a profile that it may use.
    Pin(String, Edit),
    Unpin(Edit),
    Grant {
        first: Option<FirstStep>,
        profile: OfferedProfile,
    },
    NewScc(Box<NewScc>),
    /// Sets `blockOwnerDeletion` to false.
    Unblock(Vec<Edit>),
    Permit(Purpose, Vec<Grant>),
    /// What only a person can do, as a clause that starts in lower case.
    Advice(String),
}

/// What has to change in the pod before a grant helps.
#[derive(Clone, Debug, PartialEq)]
pub enum FirstStep {
    Remove(Vec<Edit>),
    Pin(Edit),
}

#[derive(Clone, Debug, PartialEq)]
pub enum OfferedProfile {
    /// An SCC is not narrow if it gives the pod powers that it has not asked for.
    Scc { scc: Arc<Scc>, release: Release, grant: Grant, is_narrow: bool },
    /// RBAC has no say over an ID profile, so it must name the user.
    Ids { name: String, user: String },
}

/// What a permission other than an SCC is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Sending the object as it is.
    Sending,
    RemovingFinalizer,
    ChoosingRange,
}

/// An SCC that is written for one pod, and the grant that lets the pod use it.
#[derive(Clone, Debug, PartialEq)]
pub struct NewScc {
    pub scc: Scc,
    pub grant: Grant,
    /// Whose `restricted-v2` it starts from.
    pub release: Release,
    /// The policy reads no SCCs from this cluster, so the SCC goes into `pods.profiles`.
    pub is_for_settings: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SccKey {
    pub scc: String,
    pub key: &'static str,
}

/// What a pod, or its neighbours, would be without after a cure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Loss {
    /// The IDs or the modes under which existing data is used.
    ExistingData,
    /// Storage that cannot be mounted in a user namespace.
    UnmappableStorage,
    /// Other pods use the same service account, and get the grant too.
    SharedAccount,
    /// The owner's foreground deletion waits for the object.
    ForegroundDeletion,
}

impl Cure {
    /// Of the object that the finding is about.
    pub fn edits(&self) -> &[Edit] {
        match self {
            Self::Remove { edits, .. }
            | Self::RemoveDespiteData(edits)
            | Self::UserNamespace { edits, .. }
            | Self::Unblock(edits)
            | Self::Grant { first: Some(FirstStep::Remove(edits)), .. } => edits,
            Self::Pin(_, edit) | Self::Unpin(edit) | Self::Grant { first: Some(FirstStep::Pin(edit)), .. } => {
                std::slice::from_ref(edit)
            }
            _ => &[],
        }
    }

    pub fn edits_mut(&mut self) -> &mut [Edit] {
        match self {
            Self::Remove { edits, .. }
            | Self::RemoveDespiteData(edits)
            | Self::UserNamespace { edits, .. }
            | Self::Unblock(edits)
            | Self::Grant { first: Some(FirstStep::Remove(edits)), .. } => edits,
            Self::Pin(_, edit) | Self::Unpin(edit) | Self::Grant { first: Some(FirstStep::Pin(edit)), .. } => {
                std::slice::from_mut(edit)
            }
            _ => &mut [],
        }
    }

    pub fn grants(&self) -> &[Grant] {
        match self {
            Self::Grant { profile: OfferedProfile::Scc { grant, .. }, .. } => std::slice::from_ref(grant),
            Self::NewScc(new) => std::slice::from_ref(&new.grant),
            Self::Permit(_, grants) => grants,
            _ => &[],
        }
    }

    /// Whether applying its objects is all that it takes.
    pub fn needs_no_edit(&self) -> bool {
        !self.grants().is_empty() && self.edits().is_empty()
    }

    pub fn needs_admin(&self) -> bool {
        matches!(self, Self::Grant { .. } | Self::NewScc(_) | Self::Permit(..) | Self::WidenScc { .. })
    }

    /// Whether the engine has admitted the object with its edits and grants.
    pub fn is_proven(&self) -> bool {
        !matches!(self, Self::Unpin(_)) && (!self.edits().is_empty() || !self.grants().is_empty())
    }

    pub fn losses(&self) -> impl Iterator<Item = Loss> + use<> {
        let changes_data = matches!(
            self,
            Self::RemoveDespiteData(_)
                | Self::ComplyDespiteData
                | Self::DropInitContainers { risks_data: true, .. }
                | Self::UserNamespace { regroups_data: true, .. }
        );
        let is_shared = |grant: &Grant| grant.scc().is_some() && grant.subject.is_default_account();
        let losses = [
            (Loss::ExistingData, changes_data),
            (Loss::UnmappableStorage, matches!(self, Self::UserNamespace { has_claim: true, .. })),
            (Loss::SharedAccount, self.grants().iter().any(is_shared)),
            (Loss::ForegroundDeletion, matches!(self, Self::Unblock(_))),
        ];
        losses.into_iter().filter_map(|(loss, holds)| holds.then_some(loss))
    }
}
