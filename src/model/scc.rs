//! A SecurityContextConstraints object, as OpenShift stores it.

use std::borrow::Cow;

use super::ids::IdRange;
use super::names::Names;
use super::spec::{SeLinuxOptions, VOLUME_TYPES};
use crate::json::{Path, Read, ReadError, Reader, read_enum, read_struct};

/// What a pod may do under one SecurityContextConstraints object, and who may use it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scc {
    pub name: SccName,
    pub priority: i64,
    pub users: Names,
    pub groups: Names,
    pub run_as_user: UserStrategy,
    pub fs_group: GroupStrategy,
    pub supplemental_groups: GroupStrategy,
    pub selinux: SeLinuxStrategy,
    pub allow_privileged: bool,
    /// Absent means allowed.
    pub allow_escalation: Option<bool>,
    pub default_escalation: Option<bool>,
    pub default_add_capabilities: Names,
    pub required_drop_capabilities: Names,
    pub allowed_capabilities: Names,
    pub allow_host_network: bool,
    pub allow_host_ports: bool,
    pub allow_host_pid: bool,
    pub allow_host_ipc: bool,
    pub allow_host_dir: bool,
    /// Absent means all. [`Scc::allows_volume`] gives the effect together with `allow_host_dir`.
    pub volumes: Option<Names>,
    pub flex_drivers: Vec<FlexDriver>,
    pub user_namespace_level: UserNamespaceLevel,
    pub read_only_root: bool,
    pub seccomp_profiles: Names,
    pub allowed_unsafe_sysctls: Names,
    pub forbidden_sysctls: Names,
}
read_struct!(Scc {
    "metadata" => name,
    "priority" => priority,
    "users" => users,
    "groups" => groups,
    "runAsUser" => run_as_user,
    "fsGroup" => fs_group,
    "supplementalGroups" => supplemental_groups,
    "seLinuxContext" => selinux,
    "allowPrivilegedContainer" => allow_privileged,
    "allowPrivilegeEscalation" => allow_escalation,
    "defaultAllowPrivilegeEscalation" => default_escalation,
    "defaultAddCapabilities" => default_add_capabilities,
    "requiredDropCapabilities" => required_drop_capabilities,
    "allowedCapabilities" => allowed_capabilities,
    "allowHostNetwork" => allow_host_network,
    "allowHostPorts" => allow_host_ports,
    "allowHostPID" => allow_host_pid,
    "allowHostIPC" => allow_host_ipc,
    "allowHostDirVolumePlugin" => allow_host_dir,
    "volumes" => volumes,
    "allowedFlexVolumes" => flex_drivers,
    "userNamespaceLevel" => user_namespace_level,
    "readOnlyRootFilesystem" => read_only_root,
    "seccompProfiles" => seccomp_profiles,
    "allowedUnsafeSysctls" => allowed_unsafe_sysctls,
    "forbiddenSysctls" => forbidden_sysctls,
} ignoring ["apiVersion", "kind"] then Scc::complete);

/// The name, read from `metadata`, whose other keys are of no interest.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SccName(pub Cow<'static, str>);

impl AsRef<str> for SccName {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl<'a> Read<'a> for SccName {
    fn read(reader: &mut Reader<'a>) -> Result<Self, ReadError> {
        let mut name = String::new();
        reader.object(|reader, key| if key == "name" { reader.set(&mut name) } else { reader.skip() })?;
        Ok(Self(name.into()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UserRule {
    MustRunAs,
    MustRunAsRange,
    MustRunAsNonRoot,
    RunAsAny,
}
read_enum!(UserRule {
    "MustRunAs" => MustRunAs,
    "MustRunAsRange" => MustRunAsRange,
    "MustRunAsNonRoot" => MustRunAsNonRoot,
    "RunAsAny" => RunAsAny,
});

#[derive(Clone, Debug, Default, PartialEq)]
pub struct UserStrategy {
    pub rule: Option<UserRule>,
    pub uid: Option<i64>,
    pub min: Option<i64>,
    pub max: Option<i64>,
}
read_struct!(UserStrategy { "type" => rule, "uid" => uid, "uidRangeMin" => min, "uidRangeMax" => max });

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum GroupRule {
    MustRunAs,
    #[default]
    RunAsAny,
}
read_enum!(GroupRule { "MustRunAs" => MustRunAs, "RunAsAny" => RunAsAny } empty => RunAsAny);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct GroupStrategy {
    pub rule: GroupRule,
    pub ranges: Vec<IdRange>,
}
read_struct!(GroupStrategy { "type" => rule, "ranges" => ranges });

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SeLinuxRule {
    MustRunAs,
    RunAsAny,
}
read_enum!(SeLinuxRule { "MustRunAs" => MustRunAs, "RunAsAny" => RunAsAny });

#[derive(Clone, Debug, Default, PartialEq)]
pub struct SeLinuxStrategy {
    pub rule: Option<SeLinuxRule>,
    pub options: SeLinuxOptions,
}
read_struct!(SeLinuxStrategy { "type" => rule, "seLinuxOptions" => options });

#[derive(Clone, Debug, Default, PartialEq)]
pub struct FlexDriver {
    pub driver: String,
}
read_struct!(FlexDriver { "driver" => driver });

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum UserNamespaceLevel {
    #[default]
    AllowHostLevel,
    RequirePodLevel,
}
read_enum!(UserNamespaceLevel { "AllowHostLevel" => AllowHostLevel, "RequirePodLevel" => RequirePodLevel } empty => AllowHostLevel);

impl Scc {
    fn complete(&mut self) -> Result<(), ReadError> {
        self.allow_escalation.get_or_insert(true);
        let missing = |keys, what| Err(ReadError::at(Path::of(keys), format!("is missing{what}")));
        if self.name.0.is_empty() {
            missing(&["metadata", "name"], "")
        } else if self.run_as_user.rule.is_none() {
            missing(&["runAsUser", "type"], "; accepted: MustRunAs, MustRunAsRange, MustRunAsNonRoot, RunAsAny")
        } else if self.selinux.rule.is_none() {
            missing(&["seLinuxContext", "type"], "; accepted: MustRunAs, RunAsAny")
        } else {
            Ok(())
        }
    }

    /// Whether a volume type, in the SCC's spelling, is allowed. The flag prevails over the list for
    /// `hostPath`, and turning it off narrows `*` to the types that OpenShift knows.
    pub fn allows_volume(&self, volume_type: &str) -> bool {
        let is_known = || VOLUME_TYPES.iter().any(|known| known.in_scc == volume_type);
        match &self.volumes {
            _ if volume_type == "hostPath" => self.allow_host_dir,
            Some(listed) if !listed.has("*") => listed.has(volume_type) && is_known(),
            _ => self.allow_host_dir || is_known(),
        }
    }

    pub(crate) fn listed(&self) -> usize {
        let lengths = [
            self.fs_group.ranges.len(),
            self.supplemental_groups.ranges.len(),
            self.allowed_capabilities.count(),
            self.default_add_capabilities.count(),
            self.required_drop_capabilities.count(),
            self.seccomp_profiles.count(),
            self.allowed_unsafe_sysctls.count(),
            self.forbidden_sysctls.count(),
            self.flex_drivers.len(),
            self.volumes.as_ref().map_or(0, Names::count),
        ];
        lengths.into_iter().sum()
    }

    /// The key that `runAsUser` lacks, and why it needs it. OpenShift stores such an SCC, and then refuses every pod.
    pub fn missing_user_key(&self) -> Option<(&'static str, &'static str)> {
        match self.run_as_user {
            UserStrategy { rule: Some(UserRule::MustRunAs), uid: None, .. } => Some(("uid", "MustRunAs needs it")),
            UserStrategy { rule: Some(UserRule::MustRunAsRange), min, max, .. } if min.is_some() != max.is_some() => {
                let missing = if min.is_none() { "uidRangeMin" } else { "uidRangeMax" };
                Some((missing, "MustRunAsRange needs both bounds or neither"))
            }
            _ => None,
        }
    }

    /// Refuses what is incomplete, and the contradictions that OpenShift refuses on write.
    pub fn check(&self) -> Result<(), ReadError> {
        let refuse = |keys, problem: &str| Err(ReadError::at(Path::of(keys), problem));
        let UserStrategy { uid, min, max, .. } = self.run_as_user;
        let drops = &self.required_drop_capabilities;
        if let Some((key, reason)) = self.missing_user_key() {
            return Err(ReadError::at(Path::of(&["runAsUser", key]), format!("is missing; {reason}")));
        }
        if self.priority < 0 {
            return refuse(&["priority"], "must be 0 or more");
        }
        if [uid, min, max].into_iter().flatten().any(i64::is_negative) {
            return refuse(&["runAsUser"], "must hold IDs of 0 or more");
        }
        if drops.iter().any(|drop| self.allowed_capabilities.covers(drop) || self.default_add_capabilities.has(drop)) {
            return refuse(&["requiredDropCapabilities"], "must not hold a capability that is also allowed or added");
        }
        if self.default_escalation == Some(true) && self.allow_escalation == Some(false) {
            return refuse(
                &["defaultAllowPrivilegeEscalation"],
                "must not be true while allowPrivilegeEscalation is false",
            );
        }
        if self.volumes.as_ref().is_some_and(|volumes| volumes.has("none") && volumes.count() > 1) {
            return refuse(&["volumes"], "must not list `none` beside other types");
        }
        check_ranges(&self.fs_group.ranges).map_err(|error| error.under(Path::of(&["fsGroup"])))?;
        check_ranges(&self.supplemental_groups.ranges).map_err(|error| error.under(Path::of(&["supplementalGroups"])))
    }
}

pub(super) fn check_ranges(ranges: &[IdRange]) -> Result<(), ReadError> {
    match ranges.iter().position(|range| range.min < 0 || range.is_empty()) {
        Some(index) => Err(ReadError::at(Path::of(&["ranges"]).index(index), "must have 0 <= min <= max")),
        None => Ok(()),
    }
}
