//! The level of Pod Security that a namespace has for each mode.

pub use crate::model::Level;

/// The minor version of Kubernetes whose checks apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u32);

impl Version {
    pub const LATEST: Self = Self(u32::MAX);

    /// Reads `latest` or `v1.N`.
    pub fn parse(text: &str) -> Option<Self> {
        let minor = || text.strip_prefix("v1.")?.parse().ok().filter(|minor| text == format!("v1.{minor}"));
        if text == "latest" { Some(Self::LATEST) } else { minor().map(Self) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Enforce,
    Warn,
    Audit,
}

impl Mode {
    pub fn label(self) -> &'static str {
        match self {
            Self::Enforce => "pod-security.kubernetes.io/enforce",
            Self::Warn => "pod-security.kubernetes.io/warn",
            Self::Audit => "pod-security.kubernetes.io/audit",
        }
    }

    pub fn version_label(self) -> String {
        format!("{}-version", self.label())
    }
}

/// Where a namespace's level comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setter {
    /// A label that someone has set.
    Label,
    /// OpenShift's label syncer, which follows the SCCs that the namespace's service accounts may use.
    Syncer,
    /// No label, so the level that `--pod-security` names.
    Flag,
    /// No label, so the cluster's default.
    Default,
    /// The namespace is one of OpenShift's own and not in the files. It may well have a label.
    Unknown,
}

#[derive(Clone, Copy, Debug)]
pub struct Setting {
    pub level: Level,
    pub version: Version,
    pub setter: Setter,
}

impl Setting {
    pub fn is_labelled(self) -> bool {
        matches!(self.setter, Setter::Label | Setter::Syncer | Setter::Flag)
    }

    /// The setting once a service account of the namespace may use an SCC of this level.
    pub fn with_scc_of(self, level: Level) -> Self {
        if self.setter == Setter::Syncer { Self { level: self.level.min(level), ..self } } else { self }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Levels {
    pub enforce: Setting,
    pub warn: Setting,
    pub audit: Setting,
}
