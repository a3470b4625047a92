//! The ways to write one cure: where its values stand, on top of them, or as the installer's last word.

use clusterfit_policy::json::{Change, Edit, Path};
use serde_json::{Value, json};

use crate::cure::patch::Patch;
use crate::model::{Manifest, Written};
use crate::read::authorship::counterpart;
use crate::read::charts::{Chart, Installer, LastWord, spelled};
use crate::text::tree::put;
use crate::text::yaml::{Node, Spot, SpotChange, SpotId};
use crate::text::{edited, to_json};

/// Lines that several subjects may read. In a list of patches, those for one object.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot(SpotId, Option<String>);

impl Slot {
    pub fn of(spot: &Spot) -> Self {
        Self(spot.id(), None)
    }

    pub fn of_lists(manifest: &Manifest, written: &Written) -> Vec<Self> {
        written
            .own_lists
            .iter()
            .chain(&written.lower_lists)
            .map(|list| Self::in_list(list, manifest, written))
            .collect()
    }

    /// By the name that the object is written with, since an overlay may change it.
    fn in_list(list: &Spot, manifest: &Manifest, written: &Written) -> Self {
        let name = written.spots.last().and_then(|spot| spot.key("metadata").key("name").text());
        Self(
            list.id(),
            Some(format!("{} {}", manifest.identity.kind, name.as_ref().unwrap_or(&manifest.identity.name))),
        )
    }
}

#[derive(Clone)]
pub struct Write {
    pub slot: Slot,
    pub spot: Spot,
    pub change: SpotChange,
}

impl PartialEq for Write {
    fn eq(&self, other: &Self) -> bool {
        self.slot == other.slot && self.change == other.change && self.spot.id() == other.spot.id()
    }
}

pub type Way = Vec<Write>;

fn write(spot: &Spot, key: &Path, change: SpotChange) -> Write {
    Write { slot: Slot::of(spot), spot: spot.at(key), change }
}

fn value_at(spot: &Spot, key: &Path) -> Option<Value> {
    spot.at(key).node().map(Node::to_value).filter(|value| !value.is_null())
}

pub fn for_values(chart: &Chart, installer: &Installer, settings: &[(Path, Value)]) -> Vec<Way> {
    // The chart's own defaults are for all who install it.
    let is_default = |spot: &Spot| chart.package.values.as_ref().is_some_and(|own| own.name == spot.source.name);
    let layers = chart.release.layers.iter().rev();
    let mut spots = Vec::from_iter(layers.clone().flat_map(|layer| &layer.spots).filter(|spot| !is_default(spot)));
    // What is written already comes before what would have to be made.
    spots.sort_by_key(|spot| spot.node().is_none());
    let mut ways = Vec::from_iter(where_they_stand(chart, &spots, settings));
    let may_copy_secrets =
        layers.clone().any(|layer| layer.is_secret) && settings.iter().any(|(_, it)| it.is_array() || it.is_string());
    if may_copy_secrets {
        return ways;
    }
    let on_top =
        |spot: &&Spot| settings.iter().map(|(key, value)| write(spot, key, SpotChange::Set(value.clone()))).collect();
    let needs_null = settings.iter().any(|(key, value)| value.is_null() && chart.values().has_default(key));
    let is_patched = matches!(installer.last_word, Some(LastWord::Patch(..)));
    ways.extend(spots.first().filter(|spot| !spot.swallows_null || (is_patched && !needs_null)).map(on_top));
    match &installer.last_word {
        Some(LastWord::Parameters(list)) => ways.extend(as_parameters(list, settings)),
        Some(LastWord::Patch(manifest, written)) => ways.extend(as_patches(manifest, written, |mut object| {
            settings
                .iter()
                .for_each(|(key, it)| put(&mut object, &Path::of(&["spec", "values"]).join(key), it.clone()));
            object
        })),
        None => {}
    }
    ways
}

/// A key that the user has set is removed. It takes a null only to unset one of the chart's defaults.
fn where_they_stand(chart: &Chart, spots: &[&Spot], settings: &[(Path, Value)]) -> Option<Way> {
    let (values, mut way) = (chart.values(), Way::new());
    for (key, value) in settings {
        let holders = Vec::from_iter(spots.iter().copied().filter(|spot| value_at(spot, key).is_some()));
        let takes_it = |spot: &&&Spot| !(value.is_null() && spot.swallows_null);
        let is_needed = !value.is_null() || values.has_default(key);
        let home = if is_needed { Some(*holders.iter().chain(spots).find(takes_it)?) } else { None };
        if let Some(home) = home {
            let carried = match value_at(home, key) {
                Some(written) => carried(written, values.get(key)?, value)?,
                None if value.is_array() && !holders.is_empty() => return None,
                None => value.clone(),
            };
            way.push(write(home, key, SpotChange::Set(carried)));
        }
        let others =
            holders.iter().filter(|spot| value.is_null() && home.is_none_or(|home| !std::ptr::eq(home, **spot)));
        way.extend(others.map(|spot| write(spot, key, SpotChange::Remove)));
    }
    for spot in spots {
        let emptied = emptied_by(&way, spot, settings).into_iter().filter(|key| values.has_default(key));
        way.extend(emptied.map(|key| write(spot, &key, SpotChange::Remove)));
    }
    Some(way).filter(|way| !way.is_empty())
}

/// The maps that the removals leave with nothing in them, unless that is all that the spot has.
fn emptied_by(way: &Way, spot: &Spot, settings: &[(Path, Value)]) -> Vec<Path> {
    let is_removed = |key: &Path| way.contains(&write(spot, key, SpotChange::Remove));
    let is_emptied = |parent: &Path| {
        let members =
            spot.at(parent).node().map(Node::to_value).and_then(|it| it.as_object().cloned()).unwrap_or_default();
        let gains = settings.iter().any(|(key, _)| key.steps().starts_with(parent.steps()) && !is_removed(key));
        let is_all = parent.steps().len() == 1 && spot.node().is_some_and(|node| node.entries().len() == 1);
        !parent.steps().is_empty()
            && !gains
            && !is_all
            && members.keys().all(|it| is_removed(&parent.clone().key(it.clone())))
    };
    settings.iter().filter(|(key, _)| is_removed(key)).map(|(key, _)| key.ancestor(1)).filter(is_emptied).collect()
}

/// The change from `old` to `new`, made in what is written, which may have variables where `old` has their values.
fn carried(written: Value, old: &Value, new: &Value) -> Option<Value> {
    match (written, old, new) {
        (written, ..) if old == new => Some(written),
        (Value::Array(written), Value::Array(old), Value::Array(new))
            if written.len() == old.len() && old.len() == new.len() =>
        {
            written.into_iter().zip(old.iter().zip(new)).map(|(it, (old, new))| carried(it, old, new)).collect()
        }
        (Value::Object(mut written), Value::Object(old), Value::Object(new)) => {
            let member = |(key, new): (&String, &Value)| match written.shift_remove(key).zip(old.get(key)) {
                Some((written, old)) => Some((key.clone(), carried(written, old, new)?)),
                None => Some((key.clone(), new.clone())),
            };
            new.iter().map(member).collect()
        }
        (written, ..) => (written == *old || !new.is_array()).then(|| new.clone()),
    }
}

/// A parameter is text, so its null arrives however the Application is applied.
fn as_parameters(list: &Spot, settings: &[(Path, Value)]) -> Option<Way> {
    let parameter = |(key, value): &(Path, Value)| {
        let (name, text) = (spelled(key), value.as_str().map_or(value.to_string(), str::to_owned));
        (!value.is_array() && !value.is_object()).then_some(())?;
        let (spot, change) = match list.items().rfind(|item| item.key("name").text().as_ref() == Some(&name)) {
            Some(item) => (item.key("value"), SpotChange::Set(text.into())),
            None => (list.clone(), SpotChange::Append(json!({ "name": name, "value": text }))),
        };
        Some(Write { slot: Slot::of(list), spot, change })
    };
    settings.iter().map(parameter).collect()
}

/// A JSON patch, which unlike a merged one can leave a null behind.
fn as_patches(manifest: &Manifest, written: &Written, change: impl FnOnce(Value) -> Value) -> Vec<Way> {
    let before = manifest.with_node(Node::to_value);
    let patch =
        Patch::between(manifest, &before, &change(before.clone())).filter(|_| manifest.inner_path().steps().is_empty());
    let way = |list: &Spot| {
        let change = SpotChange::Append(patch.as_ref()?.to_value());
        Some(vec![Write { slot: Slot::in_list(list, manifest, written), spot: list.clone(), change }])
    };
    written.own_lists.iter().filter_map(way).collect()
}

pub fn for_repairs(manifest: &Manifest, written: &Written, edits: &[Edit]) -> Vec<Way> {
    let in_spot = |spot: &Spot, path: &Path| Some(counterpart(path, manifest.node(), spot.node()?));
    let writes = |Edit { path, change }: &Edit| {
        let mut holders = written.spots.iter().filter_map(|spot| Some((spot, in_spot(spot, path)?)));
        let holds = |(spot, path): &(&Spot, Path)| value_at(spot, path).is_some();
        let own = match change {
            Change::Remove => {
                Vec::from_iter(holders.filter(holds).map(|(spot, path)| write(spot, &path, SpotChange::Remove)))
            }
            Change::Set(value) => {
                let (spot, path) = holders.clone().find(holds).or(holders.next_back())?;
                vec![write(spot, &path, SpotChange::Set(to_json(value)))]
            }
        };
        Some(own).filter(|own| !own.is_empty())
    };
    let direct = edits.iter().map(writes).collect::<Option<Vec<_>>>().map(|all| all.concat());
    direct.into_iter().chain(as_patches(manifest, written, |object| edited(object, edits))).collect()
}
