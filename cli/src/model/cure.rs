//! A way out of a finding, as data: what it changes, what that loses, and how far it is proven.
//!
//! To add one, add a [`Step`] here and its words in `report/steps.rs`.

use clusterfit_policy::{self as engine, Edit, Grant};

use super::operator_source::NewRules;
use super::place::Place;
use super::values::{ChartValues, ValueChange, ValuesLoss};
use crate::tools::images::Capabilities;

/// Its cures are ranked, the best first. Every command takes them in that order.
pub type Report = engine::Report<Cure>;

#[derive(Clone, Default)]
pub struct Cure {
    /// All of them are needed.
    pub steps: Vec<Step>,
    /// Of the object, besides those that a [`Step::Admission`] holds.
    pub edits: Vec<Edit>,
    pub losses: Vec<Loss>,
    pub proof: Proof,
    /// Whether `fix` makes it, besides the repair that the engine has chosen.
    pub is_repair: bool,
    /// Whether its edits are of an object that an operator makes, and so must be made in the operator.
    pub is_for_operator: bool,
    /// Where to make it, if that is in another object than the finding.
    pub place: Option<Box<Place>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// One that the policy knows too.
    Admission(engine::Cure),
    /// The edits are told field by field.
    Edit,
    /// Asks for this SCC, which fills in what Pod Security wants.
    PinToFillIn(String),
    /// Writes out what Pod Security wants.
    Harden,
    /// `namespace` is None if its name cannot stand in a command.
    LowerLevel {
        namespace: Option<String>,
        label: &'static str,
        level: String,
    },
    RemoveGroup,
    SetGroup0,
    AddGroup0,
    /// Lets any user bind the ports from this one up.
    OpenPorts(i32),
    SetHome(String),
    /// Writes `allowPrivilegeEscalation: true`, which takes a grant.
    AllowEscalation,
    AddCapabilities {
        added: Capabilities,
        needs_grant: bool,
    },
    RunAs(User),
    /// `others_hold_files` tells of further places, where a volume would hide what the image has.
    MountEmptyDirs {
        paths: Vec<String>,
        others_hold_files: bool,
    },
    /// Opens the files of a Secret or a ConfigMap.
    SetMode {
        volume: String,
        mode: i32,
    },
    /// Removes `seLinuxChangePolicy: Recursive`.
    MountWithLabel,
    /// Adds these commands to the image's Containerfile.
    Rebuild(String),
    Values(ChartValues),
    AddRules(Box<NewRules>),
}

/// Who a container runs as after a cure.
#[derive(Clone, Debug, PartialEq)]
pub enum User {
    /// The UID that it has on plain Kubernetes, which its manifest may not name yet.
    OwnInUserNamespace {
        uid: u32,
        is_written: bool,
    },
    OwnByGrant {
        uid: u32,
        is_written: bool,
    },
    /// The UID that this name has in all common images.
    Usual {
        name: &'static str,
        uid: i64,
    },
    Assigned,
    /// One that `restricted-v3` assigns, which a user namespace maps.
    AssignedInUserNamespace,
    /// The image's, if that is a number other than 0.
    OfImageButRoot,
    OfImage,
}

/// What a pod had as it is written, and may not have after a cure.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Loss {
    Admission(engine::Loss),
    Values(ValuesLoss),
    /// The files of an image that nobody has read.
    UnreadImageFiles,
    /// The user of such an image, which may be root.
    UnreadImageUser,
    /// What an image is seen to need.
    NeedOfImage,
    /// The files that the image gives to the group which the pod names.
    FilesOfGroup,
    /// What these root images need, and do not show.
    UnseenNeedsOfRoot(Vec<String>),
    /// The data of an earlier install, which the input says nothing of.
    DataOfEarlierInstall,
    /// Data that it may have written under an assigned UID, which the input cannot show.
    DataOfAssignedUid,
    /// What the volumes give to the present UID or group.
    DataOfPresentIds,
    /// Starting on plain Kubernetes, for these images. Without any, that depends on a USER which is not known.
    PlainKubernetes(Vec<String>),
    /// Storage that cannot be mounted in a user namespace.
    UnmappableStorage,
    /// What an image that nobody has read has under a new volume.
    HiddenFiles,
    /// Its confinement by SELinux.
    SeLinux,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Proof {
    #[default]
    None,
    /// The object was judged again with the cure, and passed.
    Admitted,
    /// So was what the user's own tool made of the changed files.
    Rendered,
    /// The container started with it.
    Started,
    /// It was tried, and the container still failed. Such a cure is told, and not offered.
    Refuted,
    /// It could not be tried, for this reason, and is not offered either.
    Untried(String),
}

/// What a step does to the user's files or to the cluster.
pub enum Change<'c> {
    Field(&'c Edit),
    Value(&'c ValueChange),
    /// RBAC, with the SCC that it is for if that is new.
    Create(&'c Grant, Option<&'c engine::Scc>),
    NamespaceLabel {
        label: &'static str,
        value: &'c str,
    },

    Image(&'c str),
    Rules(&'c NewRules),
}

impl Step {
    /// Besides edits of the object.
    fn changes(&self) -> Vec<Change<'_>> {
        match self {
            Self::Admission(engine::Cure::NewScc(new)) => vec![Change::Create(&new.grant, Some(&new.scc))],
            Self::Admission(cure) => cure.grants().iter().map(|grant| Change::Create(grant, None)).collect(),
            Self::LowerLevel { label, level, .. } => vec![Change::NamespaceLabel { label, value: level }],

            Self::Values(values) => values.changes.iter().map(Change::Value).collect(),
            Self::Rebuild(commands) => vec![Change::Image(commands)],
            Self::AddRules(rules) => vec![Change::Rules(rules)],
            _ => Vec::new(),
        }
    }

    fn needs_admin(&self) -> bool {
        match self {
            Self::Admission(cure) => cure.needs_admin(),
            Self::Values(values) => values.needs_admin,
            Self::AddCapabilities { needs_grant, .. } => *needs_grant,
            step => {
                matches!(step, Self::LowerLevel { .. } | Self::AllowEscalation | Self::RunAs(User::OwnByGrant { .. }))
            }
        }
    }
}

impl Cure {
    pub fn editing(step: Step, edits: impl IntoIterator<Item = Edit>) -> Self {
        Self { steps: vec![step], edits: edits.into_iter().collect(), ..Self::default() }
    }

    pub fn advice(text: impl Into<String>) -> Self {
        engine::Cure::Advice(text.into()).into()
    }

    /// RBAC that the sender of an object lacks.
    pub fn permitting(grants: Vec<Grant>) -> Self {
        engine::Cure::Permit(engine::Purpose::Sending, grants).into()
    }

    pub fn proven(self, proof: Proof) -> Self {
        Self { proof, ..self }
    }

    pub fn repair_if(self, is_repair: bool) -> Self {
        Self { is_repair: is_repair && !self.risks_data(), ..self }
    }

    pub fn losing(mut self, losses: impl IntoIterator<Item = Loss>) -> Self {
        self.losses.extend(losses);
        self
    }

    /// This cure, and then the other. Neither's proof holds for both.
    pub fn and(mut self, other: Self) -> Self {
        self.steps.extend(other.steps);
        self.edits.extend(other.edits);
        self.losing(other.losses).proven(Proof::None).repair_if(false)
    }

    /// The engine's cure, if that is all that this one is.
    pub fn of_admission(&self) -> Option<&engine::Cure> {
        if let [Step::Admission(cure)] = &self.steps[..] { Some(cure) } else { None }
    }

    pub fn changes(&self) -> impl Iterator<Item = Change<'_>> {
        self.each_edit().map(Change::Field).chain(self.steps.iter().flat_map(Step::changes))
    }

    fn each_edit(&self) -> impl Iterator<Item = &Edit> {
        let held = self.steps.iter().flat_map(|step| if let Step::Admission(cure) = step { cure.edits() } else { &[] });
        held.chain(&self.edits)
    }

    pub fn all_edits(&self) -> Vec<Edit> {
        self.each_edit().cloned().collect()
    }

    pub fn edits_mut(&mut self) -> impl Iterator<Item = &mut Edit> {
        let held = self
            .steps
            .iter_mut()
            .flat_map(|step| if let Step::Admission(cure) = step { cure.edits_mut() } else { &mut [] });
        held.chain(&mut self.edits)
    }

    /// Whether existing data may be used under other IDs or modes after it.
    pub fn risks_data(&self) -> bool {
        self.losses
            .iter()
            .any(|loss| matches!(loss, Loss::DataOfPresentIds | Loss::Admission(engine::Loss::ExistingData)))
    }

    pub fn grants(&self) -> &[Grant] {
        self.of_admission().map_or(&[], engine::Cure::grants)
    }

    /// Whether applying its objects is all that it takes.
    pub fn needs_no_edit(&self) -> bool {
        self.of_admission().is_some_and(engine::Cure::needs_no_edit)
    }

    pub fn needs_admin(&self) -> bool {
        self.steps.iter().any(Step::needs_admin)
    }

    pub fn is_offered(&self) -> bool {
        !matches!(self.proof, Proof::Refuted | Proof::Untried(_))
    }
}

impl From<Step> for Cure {
    fn from(step: Step) -> Self {
        Self::editing(step, [])
    }
}

impl From<engine::Cure> for Cure {
    fn from(cure: engine::Cure) -> Self {
        let (losses, proof) = (cure.losses(), if cure.is_proven() { Proof::Admitted } else { Proof::None });
        Self::from(Step::Admission(cure)).losing(losses.map(Loss::Admission)).proven(proof)
    }
}
