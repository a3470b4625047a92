//! The parts of any Kubernetes object that the checks read.

use super::annotations::Annotations;
use super::spec::PodSpec;
use crate::json::{Keys, Raw, Read, ReadError, Reader, Text, read_struct};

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
    pub labels: Raw<'a>,
    pub annotations: Annotations<'a>,
    pub owner_references: Vec<OwnerReference<'a>>,
    pub finalizers: Vec<Text<'a>>,
    pub deletion_timestamp: Option<Text<'a>>,
}
read_struct!(Metadata<'a> {
    "name" => name,
    "generateName" => generate_name,
    "namespace" => namespace,
    "labels" => labels,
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
