//! One layer of a release's values: a file, or a part of the object that installs the release.

use std::sync::Arc;

use anyhow::Result;
use clusterfit_policy::json::Path;
use serde_json::{Map, Value};

use crate::model::Place;
use crate::text::tree::merge;
use crate::text::yaml::{self, Data, Spot};
use crate::text::{Source, make_place};

#[derive(Clone)]
pub struct ValuesLayer {
    /// What Helm is given.
    pub(super) text: Arc<str>,
    pub value: Value,
    /// Where they are written, or would be. The prevailing one is first.
    pub spots: Vec<Spot>,
    /// Stands for any key that no spot has.
    pub place: Option<Place>,
    /// As a decrypted file is.
    pub is_secret: bool,
}

impl ValuesLayer {
    /// Helm merges its documents, and a later one prevails.
    pub fn parse(source: Arc<Source>) -> Result<Self> {
        let (mut spots, mut value) = (Vec::new(), Value::Object(Map::new()));
        for spot in Spot::documents(&source)? {
            match spot.node().filter(|root| !matches!(root.data, Data::Null)) {
                Some(root) if root.is_map() => merge(&mut value, root.to_value()),
                Some(root) => {
                    return Err(source.error(root.span.start, "a values file must be a map of keys to values"));
                }
                None => continue,
            }
            spots.insert(0, spot);
        }
        let is_secret = !source.path.as_ref().is_some_and(|path| path.is_file());
        Ok(Self { text: source.text.as_str().into(), value, spots, place: None, is_secret })
    }

    /// Values that an object holds as a block of text.
    pub fn in_text(name: &str, text: &str, spots: Vec<Spot>, place: Place) -> Result<Self> {
        Ok(Self { spots, place: Some(place), is_secret: false, ..Self::parse(Source::new(name, text.into()).into())? })
    }

    pub fn inline(value: &Value, spots: Vec<Spot>, place: Place) -> Self {
        let value = Value::Object(value.as_object().cloned().unwrap_or_default());
        Self { text: yaml::print::flow(&value).into(), value, spots, place: Some(place), is_secret: false }
    }

    /// What `--set NAME=TEXT` comes to. None for a list or an index, which only Helm reads.
    pub fn assigning(name: &str, text: &str, is_string: bool, place: Place) -> Option<Self> {
        (!name.contains('[') && !text.starts_with('{')).then_some(())?;
        let names = name.replace(r"\.", "\0");
        let key = names.split('.').fold(Path::default(), |key, name| key.key(name.replace('\0', ".")));
        let typed = serde_json::from_str(&text.to_lowercase()).ok().filter(|_| !is_string);
        let mut value = Value::Null;
        *make_place(&mut value, &key)? =
            typed.filter(|it: &Value| it.is_null() || it.is_boolean() || it.is_i64()).unwrap_or(text.into());
        Some(Self::inline(&value, Vec::new(), place))
    }

    pub fn secret_if(self, is_secret: bool) -> Self {
        Self { is_secret, ..self }
    }

    /// `is_set` tells that some layer's value is in effect, so that a null here is not.
    pub(super) fn place_of(&self, key: &Path, is_set: bool) -> Option<Place> {
        self.value.pointer(&key.pointer()).filter(|value| !(is_set && value.is_null()))?;
        let written = self.spots.iter().map(|spot| spot.at(key)).find(|spot| spot.node().is_some());
        written.as_ref().map(Place::of).or(self.place.clone())
    }
}
