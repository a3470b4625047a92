//! A profile of ID ranges only, for clusters that leave the rest to Pod Security Admission.

use super::ids::IdRange;
use super::names::Names;
use super::scc::check_ranges;
use crate::json::{Path, Read, ReadError, Reader, declare_enum, declare_struct};

declare_struct! {
    /// A profile that checks and fills nothing but IDs and runAsNonRoot.
    pub struct IdProfile [default, extend("required" = ["name"])] {
        "name" => name: String,
        /// Higher goes first; then the order of the list.
        "priority" => priority: i64,
        /// With neither users nor groups, everyone may use the profile.
        "users" => users: Names [with = "Vec<String>"],
        "groups" => groups: Names [with = "Vec<String>"],
        "runAsUser" => run_as_user: Option<IdSetting>,
        "runAsGroup" => run_as_group: Option<IdSetting>,
        "fsGroup" => fs_group: Option<IdSetting>,
        "supplementalGroups" => supplemental_groups: Option<IdSetting>,
    } then IdProfile::check
}

impl IdProfile {
    fn check(&self) -> Result<(), ReadError> {
        if self.name.is_empty() { Err(ReadError::missing("name")) } else { Ok(()) }
    }
}

declare_enum! {
    pub enum IdRuleName {
        "MustRunAs" => MustRunAs,
        "MayRunAs" => MayRunAs,
        "MustRunAsNonRoot" => MustRunAsNonRoot,
        "RunAsAny" => RunAsAny,
    }
}

declare_struct! {
    pub struct IdSetting {
        "rule" => rule: Option<IdRuleName> [required],
        /// For MustRunAs and MayRunAs. None means the namespace's.
        "ranges" => ranges: Ranges [default, with = "Vec<Bounds>"],
    } then IdSetting::check
}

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

// Both are required here, unlike in an SCC: a forgotten `min` would mean root.
declare_struct! {
    /// Both ends count.
    struct Bounds {
        "min" => min: Option<i64> [required, range(min = 0)],
        "max" => max: Option<i64> [required, range(min = 0)],
    }
}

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
