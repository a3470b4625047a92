//! The ways in which a pod can fail to fit a profile.

use crate::decision::Allowed;
use crate::json::{Path, Value};
use crate::model::rule::Rule;

pub(crate) struct Violation {
    pub rule: Rule,
    pub path: Path,
    /// The name of the container, if the field is in one.
    pub container: Option<String>,
    pub fault: Fault,
}

pub(crate) enum Fault {
    Id {
        found: i64,
        allowed: Allowed,
    },
    SupplementalGroups {
        found: Vec<i64>,
        allowed: Allowed,
    },
    /// No ID is written, and the profile's range is empty.
    NoIdToAssign {
        allowed: Allowed,
    },
    Switch(Switch),
    /// The profile needs `hostUsers: false`.
    HostUsers {
        is_written: bool,
    },
    /// Under `hostNetwork`, a container port implies the host port.
    HostPort {
        port: i64,
        is_implied: bool,
    },
    Capabilities {
        found: Vec<String>,
        allowed: Vec<String>,
    },
    /// Empty text is an unset option. `required` is None for the namespace's level, if that is unknown.
    SeLinux {
        found: String,
        required: Option<String>,
    },
    Seccomp {
        found: String,
        allowed: Vec<String>,
    },
    VolumeType {
        found: String,
        allowed: Vec<String>,
    },
    /// The profile allows no volume that can hold the service account's token.
    TokenVolume,
    FlexDriver {
        found: String,
        allowed: Vec<String>,
    },
    UnsafeSysctl {
        found: String,
        allowed: Vec<String>,
    },
    ForbiddenSysctl {
        found: String,
        forbidden: Vec<String>,
    },
    /// The profile would write this default, but the field cannot be changed. None is a value of an unknown range.
    MissingDefault(Option<Value>),
}

/// A boolean field that has the value which the profile forbids.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Switch {
    RunAsNonRoot,
    ReadOnlyRoot,
    Privileged,
    Escalation,
    HostNetwork,
    HostPid,
    HostIpc,
}

impl Switch {
    pub fn forbidden_value(self) -> bool {
        !matches!(self, Self::RunAsNonRoot | Self::ReadOnlyRoot)
    }
}
