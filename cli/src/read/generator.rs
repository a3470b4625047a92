//! A chart that generates installers: which part of its values each comes from.

use std::cmp::Reverse;

use clusterfit_policy::json::Path;
use serde_json::Value;

use super::charts::Chart;
use crate::model::Place;
use crate::text::tree::{descendants, last_name};
use crate::text::yaml::Spot;

const MAX_DEPTH: usize = 3;

pub struct Generator {
    /// Stands for an installer that the values do not name.
    place: Place,
    /// The prevailing one is first.
    layers: Vec<(Spot, Vec<Entry>)>,
}

/// A map among the values, which may stand for an installer.
struct Entry {
    key: Path,
    name: Option<String>,
    /// From here to the part that is passed on as values.
    values: Option<Path>,
}

impl Generator {
    pub fn of(chart: &Chart) -> Self {
        let start = || Place::find(&chart.package.metadata, |line| line.starts_with("name:"));
        let layer = |spot: &Spot| Some((spot.clone(), Entry::all_in(&spot.node()?.to_value())));
        Self {
            place: chart.installer().map_or_else(start, |installer| installer.place.clone()),
            layers: chart.values().spots().filter_map(layer).collect(),
        }
    }

    /// Where the chart's values name this installer, and where they give it values.
    pub fn origin_of(&self, name: &str) -> (Place, Option<Spot>) {
        let name = format!("-{}-", name.replace('.', "-"));
        // The chart may add a prefix or a suffix.
        let is_its_name = |own: &str| !own.is_empty() && name.contains(&format!("-{own}-"));
        let in_layer = |(spot, entries): &(Spot, Vec<Entry>)| {
            let named = entries.iter().filter(|it| is_its_name(it.name()) || is_its_name(last_name(&it.key)));
            let entry = named.min_by_key(|it| (Reverse(it.name().len()), it.key.steps().len()))?;
            // One that has no values yet would call them as its neighbours do.
            let neighbours = entries.iter().filter(|it| it.key.ancestor(1) == entry.key.ancestor(1));
            let values = [entry].into_iter().chain(neighbours).find_map(|it| it.values.as_ref());
            let spot = spot.at(&entry.key);
            Some((Place::of(&spot), values.map(|values| spot.at(values))))
        };
        self.layers.iter().find_map(in_layer).unwrap_or_else(|| (self.place.clone(), None))
    }
}

impl Entry {
    fn all_in(root: &Value) -> Vec<Self> {
        let entry = |(key, map): (Path, &Value)| {
            let values =
                maps_in(map).map(|(key, _)| key).filter(|key| last_name(key).to_lowercase().contains("values"));
            Self {
                key,
                name: map["name"].as_str().map(str::to_owned),
                values: values.min_by_key(|key| key.steps().len()),
            }
        };
        maps_in(root).filter(|(key, _)| (1..=MAX_DEPTH).contains(&key.steps().len())).map(entry).collect()
    }

    fn name(&self) -> &str {
        self.name.as_deref().unwrap_or(last_name(&self.key))
    }
}

fn maps_in(root: &Value) -> impl Iterator<Item = (Path, &Value)> {
    descendants(root).into_iter().filter(|(_, value)| value.is_object())
}
