//! What Helm printed, with a way to find the same object in another rendering.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use clusterfit_policy::json::Path;
use serde_json::Value;

use crate::model::{ChartTemplate, File, Manifest};
use crate::text::Source;

/// Names an object without its name, which some charts draw at random.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ObjectKey {
    pub template: Option<ChartTemplate>,
    pub kind: String,
    /// How many objects of this kind the template rendered before this one.
    pub ordinal: usize,
}

/// One field of one rendered object.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Field {
    pub object: ObjectKey,
    pub path: Path,
}

pub struct Rendering {
    pub file: File,
    /// Each object's position in the file.
    positions: BTreeMap<ObjectKey, usize>,
}

impl Rendering {
    pub fn parse(source: Source) -> Result<Self> {
        let file = File::parse(source)?;
        let mut counts = HashMap::new();
        let mut positions = BTreeMap::new();
        for (position, Manifest { provenance, identity, .. }) in file.manifests.iter().enumerate() {
            let count = counts.entry((&provenance.template, &identity.kind)).or_insert(0);
            let key = ObjectKey { template: provenance.template.clone(), kind: identity.kind.clone(), ordinal: *count };
            positions.insert(key, position);
            *count += 1;
        }
        Ok(Self { file, positions })
    }

    pub fn keys(&self) -> impl Iterator<Item = &ObjectKey> {
        self.positions.keys()
    }

    pub fn object(&self, key: &ObjectKey) -> Option<&Manifest> {
        self.file.manifests.get(*self.positions.get(key)?)
    }

    /// None if the object is from elsewhere.
    pub fn key_of(&self, manifest: &Manifest) -> Option<&ObjectKey> {
        (manifest.source().id == self.file.source.id).then_some(())?;
        self.keys().find(|key| self.object(key).is_some_and(|own| own.id == manifest.id))
    }

    /// None if the field is absent or null, which are the same to Kubernetes.
    pub fn value(&self, object: &ObjectKey, path: &Path) -> Option<Value> {
        Some(self.object(object)?.node().at(path)?.to_value()).filter(|value| !value.is_null())
    }
}
