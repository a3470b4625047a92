//! The volume claims that the cluster has and that the input makes, and whether each starts empty.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use clusterfit_policy::DataVolume;
use clusterfit_policy::json::{Keys, Reader};
use clusterfit_policy::model::claim::starts_filled;
use serde_json::Value;

use crate::cluster::Inventory;
use crate::model::{Options, Stage, Storage};

pub(super) struct Claims<'c> {
    /// By namespace and name.
    claims: HashMap<String, BTreeMap<String, Content>>,
    /// The storage classes of the PersistentVolumes that wait for any claim.
    stocked_classes: BTreeSet<String>,
    options: &'c Options,
}

/// Of two objects for one claim, the greater counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Content {
    Empty,
    Filled,
    Existing,
}

impl<'c> Claims<'c> {
    pub fn new(inventory: &Inventory<'_>, options: &'c Options) -> Self {
        let of_kind = |kind| {
            let objects = inventory.objects.iter().filter(move |object| object.manifest.identity.is("", kind));
            objects.map(|object| (object, serde_json::from_str::<Value>(&object.manifest.json).unwrap_or_default()))
        };
        let mut known = Self { claims: HashMap::new(), stocked_classes: BTreeSet::new(), options };
        let mut reserved = Vec::new();
        for (_, volume) in of_kind("PersistentVolume") {
            match &volume["spec"]["claimRef"] {
                Value::Null => {
                    known
                        .stocked_classes
                        .insert(volume["spec"]["storageClassName"].as_str().unwrap_or_default().into());
                }
                claim => reserved.push(claim.clone()),
            }
        }
        for (object, claim) in of_kind("PersistentVolumeClaim") {
            let content = match object.stage {
                Stage::Existing => Content::Existing,
                _ if is_exported(&claim) => Content::Existing,
                _ if known.is_filled(&claim["spec"]) => Content::Filled,
                _ => Content::Empty,
            };
            known.add(object.namespace.as_deref().unwrap_or_default(), &object.manifest.identity.name, content);
        }
        for claim in &reserved {
            let namespace = claim["namespace"].as_str().unwrap_or(&inventory.home);
            known.add(namespace, claim["name"].as_str().unwrap_or_default(), Content::Filled);
        }
        known
    }

    fn add(&mut self, namespace: &str, name: &str, content: Content) {
        let known = self.claims.entry(namespace.into()).or_default().entry(name.into()).or_insert(content);
        *known = content.max(*known);
    }

    /// Whether a claim with this spec is copied from a source, or bound to a volume that was there before it.
    pub fn is_filled(&self, spec: &Value) -> bool {
        // Where there is no default class, none means the empty one.
        let is_stocked = self.stocked_classes.contains(spec["storageClassName"].as_str().unwrap_or_default());
        is_stocked || Reader::document(&spec.to_string(), Keys::SkipUnknown).is_ok_and(starts_filled)
    }

    /// None if the input makes this claim, and makes it empty.
    pub fn data_in(&self, namespace: &str, name: &str) -> Option<DataVolume> {
        match self.claims.get(namespace).and_then(|claims| claims.get(name)) {
            Some(content) => content.data(name).or_else(|| self.unseen(namespace)),
            None => Some(DataVolume::OutsideClaim(name.to_owned())),
        }
    }

    /// For the claims that a controller makes unless they exist, whose names start with `prefix` and pass the test.
    pub fn data_among(&self, namespace: &str, prefix: &str, is_meant: impl Fn(&str) -> bool) -> Option<DataVolume> {
        let from_prefix = self.claims.get(namespace).into_iter().flat_map(|claims| claims.range(prefix.to_owned()..));
        let mut claims = from_prefix.map_while(|(name, content)| Some((name, name.strip_prefix(prefix)?, content)));
        let found = claims.find_map(|(name, rest, content)| content.data(name).filter(|_| is_meant(rest)));
        found.or_else(|| self.unseen(namespace))
    }

    /// Of a pod whose claims all start empty.
    pub fn empty(&self) -> Storage {
        if self.options.seen_in_full.claims { Storage::SeenNew } else { Storage::New }
    }

    fn unseen(&self, namespace: &str) -> Option<DataVolume> {
        self.options.hidden_claims.contains(namespace).then_some(DataVolume::HiddenClaims)
    }
}

impl Content {
    fn data(self, name: &str) -> Option<DataVolume> {
        match self {
            Self::Empty => None,
            Self::Filled => Some(DataVolume::FilledClaim(name.to_owned())),
            Self::Existing => Some(DataVolume::ExistingClaim(name.to_owned())),
        }
    }
}

/// Only a cluster gives an object a UID, so this is the output of `kubectl get`.
pub(super) fn is_exported(object: &Value) -> bool {
    object["metadata"]["uid"].as_str().is_some_and(|uid| !uid.is_empty())
}
