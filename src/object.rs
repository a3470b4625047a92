//! The parts of any Kubernetes object that the checks read.

use std::collections::BTreeMap;

use crate::json::{Keys, Raw, Read, ReadError, Reader, Text, read_struct};
use crate::pods::spec::PodSpec;

/// The annotations that some check reads. The others, often the bulk of the metadata, are skipped.
#[derive(Clone, Debug, Default)]
pub struct Annotations<'a>(BTreeMap<Text<'a>, Text<'a>>);

const READ_PREFIXES: [&str; 6] = [
    "openshift.io/",
    "security.openshift.io/",
    "clusterfit/",
    "seccomp.security.alpha.kubernetes.io/",
    "container.seccomp.security.alpha.kubernetes.io/",
    "argocd.argoproj.io/tracking-id",
];

impl Annotations<'_> {
    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(AsRef::as_ref)
    }

    /// The value, unless it is absent or empty.
    pub fn filled(&self, key: &str) -> Option<&str> {
        self.get(key).filter(|value| !value.is_empty())
    }

    pub fn has_prefix(&self, prefix: &str) -> bool {
        self.0.keys().any(|key| key.starts_with(prefix))
    }
}

impl<'a> Read<'a> for Annotations<'a> {
    fn read(reader: &mut Reader<'a>) -> Result<Self, ReadError> {
        let mut kept = BTreeMap::new();
        reader.object(|reader, key| {
            if !READ_PREFIXES.iter().any(|prefix| key.starts_with(prefix)) {
                return reader.skip();
            }
            kept.insert(key.clone(), Option::<Text>::read(reader)?.unwrap_or_default());
            Ok(())
        })?;
        Ok(Self(kept))
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct OwnerReference<'a> {
    pub api_version: Text<'a>,
    pub kind: Text<'a>,
    pub name: Text<'a>,
    pub uid: Text<'a>,
    pub controller: Option<bool>,
    pub block_owner_deletion: Option<bool>,
}
read_struct!(OwnerReference<'a> {
    "apiVersion" => api_version,
    "kind" => kind,
    "name" => name,
    "uid" => uid,
    "controller" => controller,
    "blockOwnerDeletion" => block_owner_deletion,
});

#[derive(Clone, Debug, Default)]
pub struct Metadata<'a> {
    pub name: Text<'a>,
    pub generate_name: Text<'a>,
    pub namespace: Text<'a>,
    pub annotations: Annotations<'a>,
    pub owner_references: Vec<OwnerReference<'a>>,
    pub finalizers: Vec<Text<'a>>,
    pub deletion_timestamp: Option<Text<'a>>,
}
read_struct!(Metadata<'a> {
    "name" => name,
    "generateName" => generate_name,
    "namespace" => namespace,
    "annotations" => annotations,
    "ownerReferences" => owner_references,
    "finalizers" => finalizers,
    "deletionTimestamp" => deletion_timestamp,
});

impl Metadata<'_> {
    pub fn has_controller(&self) -> bool {
        self.owner_references.iter().any(|reference| reference.controller == Some(true))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Object<'a> {
    pub raw: Raw<'a>,
    pub metadata: Metadata<'a>,
    /// A Pod's spec. Pods are most requests, so it is read in the same pass as the rest.
    pub pod_spec: Option<PodSpec<'a>>,
}

impl<'a> Object<'a> {
    pub fn parse(json: &'a str, is_pod: bool) -> Result<Self, ReadError> {
        Self::read_as(&mut Reader::new(json, Keys::SkipUnknown), is_pod)
    }

    pub(crate) fn read_as(reader: &mut Reader<'a>, is_pod: bool) -> Result<Self, ReadError> {
        let mut object = Self::default();
        ((), object.raw) = reader.spanned(|reader| {
            reader.object(|reader, key| match key.as_ref() {
                "metadata" => reader.set(&mut object.metadata),
                "spec" if is_pod => reader.set(&mut object.pod_spec),
                _ => reader.skip(),
            })
        })?;
        Ok(object)
    }
}

impl<'a> Read<'a> for Object<'a> {
    fn read(reader: &mut Reader<'a>) -> Result<Self, ReadError> {
        Self::read_as(reader, false)
    }
}
