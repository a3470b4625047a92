//! What the cluster hands a pod: its ConfigMaps and Secrets, which come from the input, and facts about itself.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Result, anyhow};
use clusterfit_policy::text::Shown;
use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::{ConfigMap, ObjectFieldSelector, ResourceFieldSelector, Secret};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde::de::DeserializeOwned;

use crate::cluster::Inventory;
use crate::model::{Manifest, fill_blanks};
use crate::text::secrets::Secrets;

/// Stands in for a token, or for a key of a Secret that the input lacks.
pub const PLACEHOLDER: &str = "clusterfit-placeholder";
pub const HOSTNAME: &str = "trial-0";

pub type Data = BTreeMap<String, Vec<u8>>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Holder {
    ConfigMap,
    Secret,
}

pub struct Supplies<'s> {
    inventory: &'s Inventory<'s>,
    namespace: &'s str,
    metadata: ObjectMeta,
    service_account: String,
    /// The values of the Secrets that have been asked for.
    secrets: Mutex<Secrets>,
    /// What has been replaced with a placeholder.
    withheld: Mutex<BTreeSet<String>>,
    /// What has been asked for and is not in the input, such as `Secret db`.
    missing: Mutex<BTreeSet<String>>,
}

impl<'s> Supplies<'s> {
    pub fn new(inventory: &'s Inventory<'s>, namespace: &'s str, metadata: ObjectMeta, account: String) -> Self {
        let (secrets, withheld, missing) = Default::default();
        Self { inventory, namespace, metadata, service_account: account, secrets, withheld, missing }
    }

    /// None if the input lacks it.
    pub fn data(&self, holder: Holder, name: &str, optional: Option<bool>) -> Result<Option<Data>> {
        let kind = format!("{holder:?}");
        // The input's objects come after those that they replace.
        let found = self.inventory.objects.iter().rfind(|object| {
            let identity = &object.manifest.identity;
            identity.is("", &kind) && identity.name == name && object.namespace.as_deref() == Some(self.namespace)
        });
        let Some(object) = found else {
            locked(&self.missing).extend((optional != Some(true)).then(|| format!("{kind} {}", Shown(name))));
            return Ok(None);
        };
        let (binary, text) = match holder {
            Holder::ConfigMap => read(object.manifest).map(|it: ConfigMap| (it.binary_data, it.data))?,
            Holder::Secret => read(object.manifest).map(|it: Secret| (it.data, it.string_data))?,
        };
        let binary = binary.into_iter().flatten().map(|(key, ByteString(bytes))| (key, bytes));
        let data: Data = binary.chain(text.into_iter().flatten().map(|(key, text)| (key, text.into()))).collect();
        if holder == Holder::Secret {
            locked(&self.secrets).extend(data.values().cloned());
        }
        Ok(Some(data))
    }

    pub fn secrets(&self) -> Secrets {
        locked(&self.secrets).clone()
    }

    pub fn withhold(&self, what: String) {
        locked(&self.withheld).insert(what);
    }

    pub fn withheld(&self) -> BTreeSet<String> {
        locked(&self.withheld).clone()
    }

    pub fn missing(&self) -> BTreeSet<String> {
        locked(&self.missing).clone()
    }

    /// A field of the downward API.
    pub fn field(&self, selector: &ObjectFieldSelector) -> String {
        let (field, key) = selector.field_path.split_once("['").unwrap_or((&selector.field_path, ""));
        let from = |map: &Option<BTreeMap<String, String>>| match key.strip_suffix("']") {
            Some(key) => map.as_ref().and_then(|map| map.get(key).cloned()).unwrap_or_default(),
            None => Vec::from_iter(map.iter().flatten().map(|(key, value)| format!("{key}={value:?}"))).join("\n"),
        };
        match field {
            "metadata.name" => HOSTNAME.to_owned(),
            "metadata.namespace" => self.namespace.to_owned(),
            "metadata.uid" => "00000000-0000-4000-8000-000000000000".to_owned(),
            "metadata.labels" => from(&self.metadata.labels),
            "metadata.annotations" => from(&self.metadata.annotations),
            "spec.serviceAccountName" => self.service_account.clone(),
            "spec.nodeName" => "localhost".to_owned(),
            _ => "127.0.0.1".to_owned(),
        }
    }
}

/// A request or a limit of the downward API. Every container is told of one core and 1 GiB.
pub fn resource(selector: &ResourceFieldSelector) -> String {
    let divisor = selector.divisor.as_ref().map_or("1", |divisor| divisor.0.as_str());
    let amount = match (selector.resource.ends_with(".cpu"), divisor) {
        (true, "1m") => 1000,
        (false, "1" | "0") => 1 << 30,
        (false, "1k" | "1Ki") => 1 << 20,
        (false, "1M" | "1Mi") => 1 << 10,
        _ => 1,
    };
    amount.to_string()
}

/// The error leaves out serde's message, which quotes the value.
fn read<T: DeserializeOwned>(manifest: &Manifest) -> Result<T> {
    let mut object = serde_json::from_str(&manifest.json)?;
    fill_blanks(&mut object);
    serde_path_to_error::deserialize(object).map_err(|error| {
        let (name, path) = (manifest.identity.describe(), error.path().to_string());
        anyhow!("in {name}, {} is not a string, or not valid base64 where that is needed", Shown(&path))
    })
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
