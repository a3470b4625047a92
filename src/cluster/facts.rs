//! What the checks need to know of Namespaces and CRDs.

use crate::json::{Read, ReadError, Reader, read_struct};
use crate::namespaces::RangeAnnotations;

#[derive(Clone, Debug, Default)]
pub struct Namespace {
    pub name: String,
    pub ranges: RangeAnnotations,
    pub run_level: String,
    /// Whether a label switches SCC admission off.
    pub is_scc_disabled: bool,
}

impl<'a> Read<'a> for Namespace {
    fn read(reader: &mut Reader<'a>) -> Result<Self, ReadError> {
        let mut namespace = Self::default();
        let mut metadata = |reader: &mut Reader<'a>| {
            reader.object(|reader, key| match key.as_ref() {
                "name" => reader.set(&mut namespace.name),
                "annotations" => reader.set(&mut namespace.ranges),
                "labels" => Option::<Labels>::read(reader).map(Option::unwrap_or_default).map(|labels| {
                    namespace.run_level = labels.run_level;
                    namespace.is_scc_disabled = labels.disable_sccs == "true";
                }),
                _ => reader.skip(),
            })
        };
        reader.object(|reader, key| if key == "metadata" { metadata(reader) } else { reader.skip() })?;
        Ok(namespace)
    }
}

#[derive(Default)]
struct Labels {
    run_level: String,
    disable_sccs: String,
}
read_struct!(Labels {
    "openshift.io/run-level" => run_level,
    "security.openshift.io/disable-securitycontextconstraints" => disable_sccs,
});

#[derive(Clone, Debug, Default)]
pub struct Crd {
    spec: CrdSpec,
}
read_struct!(Crd { "spec" => spec });

#[derive(Clone, Debug, Default)]
struct CrdSpec {
    group: String,
    names: CrdNames,
    scope: String,
    versions: Vec<CrdVersion>,
    /// The single version of a `v1beta1` CRD in an old manifest.
    version: Option<String>,
}
read_struct!(CrdSpec { "group" => group, "names" => names, "scope" => scope, "versions" => versions, "version" => version });

#[derive(Clone, Debug, Default)]
struct CrdNames {
    kind: String,
    plural: String,
}
read_struct!(CrdNames { "kind" => kind, "plural" => plural });

#[derive(Clone, Debug, Default)]
struct CrdVersion {
    name: String,
    served: bool,
}
read_struct!(CrdVersion { "name" => name, "served" => served });

impl Crd {
    /// The fields above, so that the host can leave out the schemas.
    pub(super) const FIELDS: &[&str] =
        &["spec.group", "spec.names", "spec.scope", "spec.versions.name", "spec.versions.served"];

    pub fn group(&self) -> &str {
        &self.spec.group
    }

    pub fn kind(&self) -> &str {
        &self.spec.names.kind
    }

    pub fn plural(&self) -> &str {
        &self.spec.names.plural
    }

    pub fn is_namespaced(&self) -> bool {
        self.spec.scope != "Cluster"
    }

    pub fn served_versions(&self) -> impl Iterator<Item = &str> {
        let served = self.spec.versions.iter().filter(|version| version.served);
        served.map(|version| version.name.as_str()).chain(self.spec.version.as_deref())
    }
}
