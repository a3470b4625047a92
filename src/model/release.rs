//! The OpenShift releases that can be predicted, and how their admission differs.

use std::fmt::{self, Display};
use std::str::FromStr;

use crate::json::{Read, ReadError, Reader, Shape};

/// A minor release of OpenShift. Later ones compare as greater.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Release {
    V4_16,
    V4_17,
    V4_18,
    V4_19,
    V4_20,
    #[default]
    V4_21,
    V4_22,
    V4_23,
    V5_0,
}

impl Release {
    pub const ALL: &[Self] = &[
        Self::V4_16,
        Self::V4_17,
        Self::V4_18,
        Self::V4_19,
        Self::V4_20,
        Self::V4_21,
        Self::V4_22,
        Self::V4_23,
        Self::V5_0,
    ];

    fn versions(self) -> (&'static str, &'static str) {
        match self {
            Self::V4_16 => ("4.16", "1.29"),
            Self::V4_17 => ("4.17", "1.30"),
            Self::V4_18 => ("4.18", "1.31"),
            Self::V4_19 => ("4.19", "1.32"),
            Self::V4_20 => ("4.20", "1.33"),
            Self::V4_21 => ("4.21", "1.34"),
            Self::V4_22 => ("4.22", "1.35"),
            Self::V4_23 => ("4.23", "1.36"),
            Self::V5_0 => ("5.0", "1.36"),
        }
    }

    /// Such as `4.21`.
    pub fn name(self) -> &'static str {
        self.versions().0
    }

    /// The minor version of Kubernetes in this release, such as `1.34`.
    pub fn kubernetes_version(self) -> &'static str {
        self.versions().1
    }

    /// Whether SCC admission knows `userNamespaceLevel` and `image` volumes.
    pub fn knows_user_namespaces_and_image_volumes(self) -> bool {
        self >= Self::V4_18
    }

    /// Whether the sysctls that depend on the kernel's version count as safe.
    pub fn has_kernel_dependent_sysctls(self) -> bool {
        self >= Self::V4_21
    }

    /// Whether SCC admission passes over an update that changes only `schedulingGates`.
    pub fn ignores_scheduling_gates(self) -> bool {
        self >= Self::V4_22
    }
}

impl Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The text names no release that clusterfit knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UnknownRelease;

impl Display for UnknownRelease {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "must be one of: {}", Vec::from_iter(Release::ALL.iter().map(|release| release.name())).join(", "))
    }
}

impl std::error::Error for UnknownRelease {}

impl FromStr for Release {
    type Err = UnknownRelease;

    /// Also takes what `oc version` prints, such as `4.18.12` or `v4.18`.
    fn from_str(text: &str) -> Result<Self, UnknownRelease> {
        let text = text.strip_prefix('v').unwrap_or(text);
        let is_named = |release: &Self| {
            text.strip_prefix(release.name()).is_some_and(|patch| patch.is_empty() || patch.starts_with('.'))
        };
        Self::ALL.iter().copied().find(is_named).ok_or(UnknownRelease)
    }
}

impl<'a> Read<'a> for Release {
    fn read(reader: &mut Reader<'a>) -> Result<Self, ReadError> {
        if reader.shape()? == Shape::Number {
            return Err(ReadError::new(
                "must be in quotes, such as \"4.20\", because YAML reads 4.20 as the number 4.2",
            ));
        }
        reader.string()?.parse().map_err(|error: UnknownRelease| ReadError::new(error.to_string()))
    }
}

#[cfg(feature = "schema")]
impl schemars::JsonSchema for Release {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Release".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({ "enum": Vec::from_iter(Self::ALL.iter().map(|release| release.name())) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_release_is_found_by_any_of_its_spellings() {
        for text in ["4.18", "v4.18", "4.18.12", "4.18.0-okd-scos.1"] {
            assert_eq!(text.parse(), Ok(Release::V4_18), "{text}");
        }
        for text in ["4.2", "4.180", "4.15", "5", ""] {
            assert_eq!(text.parse::<Release>(), Err(UnknownRelease), "{text}");
        }
    }
}
