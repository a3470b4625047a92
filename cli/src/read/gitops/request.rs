//! One installer, with what it can see of the repository.

use std::collections::HashMap;
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use base64::Engine;
use clusterfit_policy::json::Path as Keys;
use clusterfit_policy::text::Shown;
use serde_json::Value;

use super::checkouts::Checkouts;
use crate::model::{Manifest, Place, Written};
use crate::read::charts::{Shelf, ValuesLayer};
use crate::text::yaml::Spot;
use crate::text::{Repository, Source, shortened};

/// An object that an installer refers to.
pub struct Peer {
    pub object: Value,
    pub written: Written,
    /// The files that its overlay loads, of which a generator may have made it.
    pub files: Vec<PathBuf>,
}

/// The error for an object that has not been met, though it may be yet.
#[derive(Debug)]
pub struct Absent(String);

impl Display for Absent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "its {} is not among the objects that were read", self.0)
    }
}

impl std::error::Error for Absent {}

/// Takes a kind, a namespace and a name.
pub type Finder<'f> = &'f dyn Fn(&str, Option<&str>, &str) -> Option<Peer>;

pub struct Request<'r> {
    pub manifest: &'r Manifest,
    pub object: Value,
    pub namespace: Option<&'r str>,
    pub written: Written,
    pub place: Place,
    /// Where the chart that has generated it keeps its values.
    pub generated_values: Vec<Spot>,
    pub is_applied_server_side: bool,
    /// Whether all has been read, so that an object which is absent will stay so.
    pub is_last_try: bool,
    /// The user's file that it comes from, however indirectly.
    pub origin: &'r Path,
    pub find: Finder<'r>,
    pub checkouts: &'r Checkouts<'r>,
    pub shelf: &'r Shelf<'r>,
}

pub fn text(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

/// People write a version as a number too.
pub fn scalar(value: &Value) -> Option<String> {
    text(value).map(str::to_owned).or((value.is_number() || value.is_boolean()).then(|| value.to_string()))
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The text that prevails among these spots, as a document of its own.
pub fn block_in(spots: impl IntoIterator<Item = Spot>) -> Vec<Spot> {
    Vec::from_iter(spots.into_iter().find(|spot| spot.node().is_some()).and_then(|spot| spot.inside()))
}

impl Request<'_> {
    /// `reference` has a kind, a name and perhaps a namespace.
    pub fn peer(&self, reference: &Value) -> Result<Peer> {
        let [kind, name] = ["kind", "name"].map(|key| text(&reference[key]).unwrap_or_default());
        let found = (self.find)(kind, text(&reference["namespace"]).or(self.namespace), name);
        found.ok_or_else(|| Absent(format!("{} {}", Shown(kind), Shown(name))).into())
    }

    /// A values file, which must be in this repository.
    pub fn values_file(&self, repository: &Repository, path: &Path) -> Result<ValuesLayer> {
        ensure!(repository.holds(path), "its values file {} is not in the repository", Shown(&path.to_string_lossy()));
        ValuesLayer::parse(self.shelf.drafts.read(&shortened(path.to_owned()))?.into())
    }

    /// One key of a ConfigMap or a Secret, as a values file.
    pub fn values_in(&self, peer: &Peer, key: &str, text: &str) -> Result<ValuesLayer> {
        let in_object = ["data", "stringData"].map(|field| peer.written.below(&Keys::of(&[field]).key(key.to_owned())));
        let mut files = peer.files.iter().filter_map(|file| self.shelf.drafts.read(file).ok());
        let mut in_file = || files.find(|file| file.text == text).map(Arc::<Source>::new);
        let spots = match block_in(in_object.concat()) {
            spots if spots.is_empty() => in_file().and_then(|file| Spot::documents(&file).ok()).unwrap_or_default(),
            spots => spots,
        };
        let layer = ValuesLayer::in_text(key, text, spots, self.place.clone())?;
        Ok(layer.secret_if(peer.object["kind"] == "Secret"))
    }
}

impl Peer {
    /// The texts of a ConfigMap or a Secret.
    pub fn data(&self) -> Result<HashMap<String, String>> {
        let (object, is_secret) = (&self.object, self.object["kind"] == "Secret");
        let members = |field: &str| object[field].as_object().into_iter().flatten();
        let mut data = HashMap::new();
        for (is_encoded, (key, value)) in
            members("data").map(|it| (is_secret, it)).chain(members("stringData").map(|it| (false, it)))
        {
            let value = scalar(value).unwrap_or_default();
            if value.starts_with("ENC[") {
                bail!("SOPS has encrypted its {}", Shown(text(&object["metadata"]["name"]).unwrap_or_default()));
            }
            let decode =
                || base64::prelude::BASE64_STANDARD.decode(value.replace('\n', "")).context("its Secret is not base64");
            data.insert(key.clone(), if is_encoded { String::from_utf8_lossy(&decode()?).into_owned() } else { value });
        }
        Ok(data)
    }
}
