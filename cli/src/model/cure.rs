//! A way out of a finding, as data: what it changes, what that loses, and how far it is proven.
//!
//! To add one, add a [`Step`] here and its words in `report/steps.rs`.

use clusterfit_policy::{self as engine, Edit, Grant};

use super::place::Place;
use super::values::{ChartValues, ValueChange, ValuesLoss};
use crate::tools::images::Capabilities;

/// Its cures are ranked, the best first. Every command takes them in that order.
pub type Report = engine::Report<Cure>;

#[derive(Clone)]
pub struct Cure {
    /// All of them are needed.
    pub steps: Vec<Step>,
    pub losses: Vec<Loss>,
    pub proof: Proof,
    /// Where to make it, if that is in another object than the finding.
    pub place: Option<Box<Place>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// One that the policy knows too.
    Admission(engine::Cure),
    /// Edits that are told field by field.
    Edit(Vec<Edit>),
    /// Asks for the SCC that fills in what Pod Security wants.
    PinToFillIn {
        scc: String,
        edit: Edit,
    },
    /// Writes out what Pod Security wants.
    Harden(Vec<Edit>),
    /// `namespace` is None if its name cannot stand in a command.
    LowerLevel {
        namespace: Option<String>,
        label: &'static str,
        level: String,
    },
    RemoveGroup(Edit),
    SetGroup0(Edit),
    AddGroup0(Edit),
    /// `fix` can make it only for a port that the pod declares.
    OpenPorts {
        first: i32,
        is_declared: bool,
        edit: Edit,
    },
    AddCapabilities {
        added: Capabilities,
        needs_grant: bool,
        edit: Edit,
    },
    RunAs(User, Vec<Edit>),
    /// `others_hold_files` tells of further places, where a volume would hide what the image has.
    MountEmptyDirs {
        paths: Vec<String>,
        others_hold_files: bool,
    },
    /// Adds these commands to the image's Containerfile.
    Rebuild(String),
    Values(ChartValues),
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
    /// The files that the image gives to the group which the pod names.
    FilesOfGroup,
    /// What these root images need, and do not show.
    UnseenNeedsOfRoot(Vec<String>),
    /// The data of an earlier install, which the input says nothing of.
    DataOfEarlierInstall,
    /// What the volumes give to the present UID or group.
    DataOfPresentIds,
    /// Starting on plain Kubernetes, for these images. Without any, that depends on a USER which is not known.
    PlainKubernetes(Vec<String>),
    /// Storage that cannot be mounted in a user namespace.
    UnmappableStorage,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Proof {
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
    EmptyDir(&'c str),
    Image(&'c str),
}

impl Step {
    pub fn edits(&self) -> &[Edit] {
        match self {
            Self::Admission(cure) => cure.edits(),
            Self::Edit(edits) | Self::Harden(edits) | Self::RunAs(_, edits) => edits,
            Self::PinToFillIn { edit, .. }
            | Self::RemoveGroup(edit)
            | Self::SetGroup0(edit)
            | Self::AddGroup0(edit)
            | Self::OpenPorts { edit, .. }
            | Self::AddCapabilities { edit, .. } => std::slice::from_ref(edit),
            Self::LowerLevel { .. } | Self::MountEmptyDirs { .. } | Self::Rebuild(_) | Self::Values(_) => &[],
        }
    }

    pub fn edits_mut(&mut self) -> &mut [Edit] {
        match self {
            Self::Admission(cure) => cure.edits_mut(),
            Self::Edit(edits) | Self::Harden(edits) | Self::RunAs(_, edits) => edits,
            Self::PinToFillIn { edit, .. }
            | Self::RemoveGroup(edit)
            | Self::SetGroup0(edit)
            | Self::AddGroup0(edit)
            | Self::OpenPorts { edit, .. }
            | Self::AddCapabilities { edit, .. } => std::slice::from_mut(edit),
            Self::LowerLevel { .. } | Self::MountEmptyDirs { .. } | Self::Rebuild(_) | Self::Values(_) => &mut [],
        }
    }

    fn changes(&self) -> impl Iterator<Item = Change<'_>> {
        let others = match self {
            Self::Admission(engine::Cure::NewScc(new)) => vec![Change::Create(&new.grant, Some(&new.scc))],
            Self::Admission(cure) => cure.grants().iter().map(|grant| Change::Create(grant, None)).collect(),
            Self::LowerLevel { label, level, .. } => vec![Change::NamespaceLabel { label, value: level }],
            Self::MountEmptyDirs { paths, .. } => paths.iter().map(|path| Change::EmptyDir(path)).collect(),
            Self::Values(values) => values.changes.iter().map(Change::Value).collect(),
            Self::Rebuild(commands) => vec![Change::Image(commands)],
            _ => Vec::new(),
        };
        self.edits().iter().map(Change::Field).chain(others)
    }

    fn needs_admin(&self) -> bool {
        match self {
            Self::Admission(cure) => cure.needs_admin(),
            Self::Values(values) => values.needs_admin,
            Self::AddCapabilities { needs_grant, .. } => *needs_grant,
            step => matches!(step, Self::LowerLevel { .. } | Self::RunAs(User::OwnByGrant { .. }, _)),
        }
    }
}

impl Cure {
    pub fn of(steps: Vec<Step>) -> Self {
        Self { steps, losses: Vec::new(), proof: Proof::None, place: None }
    }

    pub fn advice(text: impl Into<String>) -> Self {
        engine::Cure::Advice(text.into()).into()
    }

    /// RBAC for owner references.
    pub fn permitting(grants: Vec<Grant>) -> Self {
        engine::Cure::Permit(engine::Purpose::OwnerReferences, grants).into()
    }

    pub fn proven(self, proof: Proof) -> Self {
        Self { proof, ..self }
    }

    pub fn losing(mut self, losses: impl IntoIterator<Item = Loss>) -> Self {
        self.losses.extend(losses);
        self
    }

    /// This cure, and then the other. Neither's proof holds for both.
    pub fn and(mut self, other: Self) -> Self {
        self.steps.extend(other.steps);
        self.losing(other.losses).proven(Proof::None)
    }

    /// The engine's cure, if that is all that this one is.
    pub fn of_admission(&self) -> Option<&engine::Cure> {
        if let [Step::Admission(cure)] = &self.steps[..] { Some(cure) } else { None }
    }

    pub fn changes(&self) -> impl Iterator<Item = Change<'_>> {
        self.steps.iter().flat_map(Step::changes)
    }

    pub fn edits(&self) -> Vec<Edit> {
        self.steps.iter().flat_map(Step::edits).cloned().collect()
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
        Self::of(vec![step])
    }
}

impl From<engine::Cure> for Cure {
    fn from(cure: engine::Cure) -> Self {
        let (losses, proof) = (cure.losses(), if cure.is_proven() { Proof::Admitted } else { Proof::None });
        Self::from(Step::Admission(cure)).losing(losses.map(Loss::Admission)).proven(proof)
    }
}
