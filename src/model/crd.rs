//! What the checks need to know of a CustomResourceDefinition.

use crate::json::read_struct;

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
    pub(crate) const FIELDS: &[&str] =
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
