//! What an image says of how it is run. It is read as Go reads it, so null may stand anywhere.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde::{Deserialize, Deserializer, Serialize};

use super::store::parse;

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Configuration {
    #[serde(deserialize_with = "or_default")]
    os: String,
    #[serde(deserialize_with = "or_default")]
    architecture: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    variant: Option<String>,
    #[serde(deserialize_with = "or_default")]
    pub config: Defaults,
    #[serde(deserialize_with = "or_default")]
    pub rootfs: RootFs,
}

/// What a container gets unless its pod says otherwise.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Defaults {
    #[serde(deserialize_with = "or_default")]
    pub user: String,
    #[serde(deserialize_with = "words")]
    pub entrypoint: Vec<String>,
    #[serde(deserialize_with = "words")]
    pub cmd: Vec<String>,
    #[serde(deserialize_with = "words")]
    pub env: Vec<String>,
    #[serde(deserialize_with = "or_default")]
    pub working_dir: String,
    #[serde(deserialize_with = "keys", skip_serializing)]
    pub volumes: Vec<String>,
    #[serde(deserialize_with = "keys", skip_serializing)]
    pub exposed_ports: Vec<String>,
    /// Only written, on a copy.
    #[serde(skip_deserializing)]
    pub labels: BTreeMap<String, String>,
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct RootFs {
    #[serde(deserialize_with = "or_default")]
    r#type: String,
    #[serde(deserialize_with = "or_default")]
    pub diff_ids: Vec<String>,
}

impl Configuration {
    pub fn of_linux_image(bytes: &[u8]) -> Result<Self> {
        let parsed: Self = parse(bytes, "configuration")?;
        ensure!(matches!(parsed.os.as_str(), "linux" | ""), "it is not an image for Linux");
        // A chart or a signature in a registry has a configuration too.
        ensure!(!parsed.rootfs.diff_ids.is_empty() || !parsed.os.is_empty(), "it is not an image of a container");
        Ok(Self { os: "linux".to_owned(), ..parsed })
    }
}

fn or_default<'de, D: Deserializer<'de>, T: Default + Deserialize<'de>>(from: D) -> Result<T, D::Error> {
    Ok(Option::deserialize(from)?.unwrap_or_default())
}

/// Docker's format allows one word without a list.
fn words<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a list of strings")]
    enum Words {
        One(String),
        List(Option<Vec<Option<String>>>),
    }
    Ok(match Words::deserialize(from)? {
        Words::One(word) => vec![word],
        Words::List(words) => words.into_iter().flatten().map(Option::unwrap_or_default).collect(),
    })
}

fn keys<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    Ok(or_default::<D, BTreeMap<String, serde::de::IgnoredAny>>(from)?.into_keys().collect())
}
