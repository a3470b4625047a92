//! A profile of ID ranges only, for clusters that leave the rest to Pod Security Admission.

use super::Names;
use super::scc::check_ranges;
use crate::ids::IdRange;
use crate::json::{Path, Read, ReadError, Reader, read_enum, read_struct};

/// A profile that checks and fills nothing but IDs and runAsNonRoot.
#[derive(Clone, Debug, Default)]
#[cfg_attr(
    feature = "schema",
    derive(schemars::JsonSchema),
    schemars(default, deny_unknown_fields, rename_all = "camelCase", extend("required" = ["name"]))
)]
pub struct IdProfile {
    pub name: String,
    /// Higher goes first; then the order of the list.
    pub priority: i64,
    /// With neither users nor groups, everyone may use the profile.
    #[cfg_attr(feature = "schema", schemars(with = "Vec<String>"))]
    pub users: Names,
    #[cfg_attr(feature = "schema", schemars(with = "Vec<String>"))]
    pub groups: Names,
    pub run_as_user: Option<IdSetting>,
    pub run_as_group: Option<IdSetting>,
    pub fs_group: Option<IdSetting>,
    pub supplemental_groups: Option<IdSetting>,
}
read_struct!(IdProfile {
    "name" => name,
    "priority" => priority,
    "users" => users,
    "groups" => groups,
    "runAsUser" => run_as_user,
    "runAsGroup" => run_as_group,
    "fsGroup" => fs_group,
    "supplementalGroups" => supplemental_groups,
} then IdProfile::check);

impl IdProfile {
    fn check(&self) -> Result<(), ReadError> {
        if self.name.is_empty() { Err(ReadError::missing("name")) } else { Ok(()) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum IdRuleName {
    MustRunAs,
    MayRunAs,
    MustRunAsNonRoot,
    RunAsAny,
}
read_enum!(IdRuleName {
    "MustRunAs" => MustRunAs,
    "MayRunAs" => MayRunAs,
    "MustRunAsNonRoot" => MustRunAsNonRoot,
    "RunAsAny" => RunAsAny,
});

#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(deny_unknown_fields))]
pub struct IdSetting {
    #[cfg_attr(feature = "schema", schemars(required))]
    pub rule: Option<IdRuleName>,
    /// For MustRunAs and MayRunAs. None means the namespace's.
    #[cfg_attr(feature = "schema", schemars(default, with = "Vec<Bounds>"))]
    pub ranges: Ranges,
}
read_struct!(IdSetting { "rule" => rule, "ranges" => ranges } then IdSetting::check);

impl IdSetting {
    fn check(&self) -> Result<(), ReadError> {
        match self.rule {
            None => Err(ReadError::at(
                Path::of(&["rule"]),
                "is missing; accepted: MustRunAs, MayRunAs, MustRunAsNonRoot, RunAsAny",
            )),
            Some(IdRuleName::MustRunAsNonRoot | IdRuleName::RunAsAny) if !self.ranges.0.is_empty() => {
                Err(ReadError::at(Path::of(&["ranges"]), "is accepted only with the rules MustRunAs and MayRunAs"))
            }
            Some(_) => check_ranges(&self.ranges.0),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Ranges(pub Vec<IdRange>);

/// Both ends count.
// Both are required here, unlike in an SCC: a forgotten `min` would mean root.
#[derive(Default)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(deny_unknown_fields))]
struct Bounds {
    #[cfg_attr(feature = "schema", schemars(required, range(min = 0)))]
    min: Option<i64>,
    #[cfg_attr(feature = "schema", schemars(required, range(min = 0)))]
    max: Option<i64>,
}
read_struct!(Bounds { "min" => min, "max" => max });

impl<'a> Read<'a> for Ranges {
    fn read(reader: &mut Reader<'a>) -> Result<Self, ReadError> {
        let mut ranges = Vec::new();
        reader.array(|reader, _| {
            let Bounds { min, max } = Bounds::read(reader)?;
            let (min, max) =
                (min.ok_or_else(|| ReadError::missing("min"))?, max.ok_or_else(|| ReadError::missing("max"))?);
            ranges.push(IdRange { min, max });
            Ok(())
        })?;
        Ok(Self(ranges))
    }
}
