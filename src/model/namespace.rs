//! What the checks need to know of a Namespace.

use super::object::Object;
use super::ranges::RangeAnnotations;
use crate::json::{Read, ReadError, Reader, declare_enum, read_struct};

/// The webhooks of `deploy/chart` select namespaces by it.
pub const MODE_LABEL: &str = "clusterfit/mode";

declare_enum! {
    /// A value of the label clusterfit/mode.
    pub enum Mode {
        "warn" => Warn,
        "enforce" => Enforce,
        "exempt" => Exempt,
    }
}

impl Mode {
    pub fn label(self) -> &'static str {
        match self {
            Self::Warn => "warn",
            Self::Enforce => "enforce",
            Self::Exempt => "exempt",
        }
    }

    /// None unless the Namespace has the label, with one of these values.
    pub fn of(namespace: &Object<'_>) -> Option<Self> {
        namespace.metadata.labels.members().get(MODE_LABEL)?.parse().ok()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Namespace {
    pub name: String,
    pub ranges: RangeAnnotations,
    pub run_level: String,
    /// Whether it has the label that takes it out of SCC admission.
    pub is_scc_disabled: bool,
}

impl Namespace {
    /// Whether OpenShift leaves its pods out of SCC admission.
    pub fn skips_scc(&self) -> bool {
        const SKIPPED: [&str; 6] =
            ["default", "kube-system", "kube-public", "openshift", "openshift-infra", "openshift-node"];
        SKIPPED.contains(&self.name.as_str()) || matches!(self.run_level.as_str(), "0" | "1") || self.is_scc_disabled
    }
}

#[derive(Default)]
struct Stored {
    metadata: Metadata,
}
read_struct!(Stored { "metadata" => metadata });

#[derive(Default)]
struct Metadata {
    name: String,
    ranges: RangeAnnotations,
    labels: Labels,
}
read_struct!(Metadata { "name" => name, "annotations" => ranges, "labels" => labels });

#[derive(Default)]
struct Labels {
    run_level: String,
    disable_sccs: String,
}
read_struct!(Labels {
    "openshift.io/run-level" => run_level,
    "security.openshift.io/disable-securitycontextconstraints" => disable_sccs,
});

impl<'a> Read<'a> for Namespace {
    fn read(reader: &mut Reader<'a>) -> Result<Self, ReadError> {
        let Metadata { name, ranges, labels } = Stored::read(reader)?.metadata;
        Ok(Self { name, ranges, run_level: labels.run_level, is_scc_disabled: labels.disable_sccs == "true" })
    }
}
