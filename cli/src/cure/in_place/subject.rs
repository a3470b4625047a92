//! The releases and the built objects of a repository: which lines each reads, and what it is to become.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::path::{Path as FilePath, PathBuf};

use clusterfit_policy::json::{Edit, Path};
use serde_json::Value;

use super::ways::{self, Slot, Way};
use crate::model::{File, Judged, Manifest, Role, Written};
use crate::read::authorship::Authorship;
use crate::read::charts::{Chart, LastWord};
use crate::read::{InstallerKind, Sources};
use crate::text::edited;
use crate::text::tree::{descendants, put};

pub struct Wish<'w> {
    pub of: WishedFor<'w>,
    /// What to tell the user once it is written.
    pub report: String,
}

pub enum WishedFor<'w> {
    /// Null unsets a key.
    Values(&'w Chart, Vec<(Path, Value)>),
    Repairs(&'w Manifest, Vec<Edit>),
}

/// A unit's path, and for one of its objects the kind, the namespace and the name.
type Key = (PathBuf, Option<[String; 3]>);
/// Only what is set, so that a null and an empty map are as good as nothing.
type Leaves = BTreeMap<Path, Value>;

pub struct Subject<'w> {
    pub name: String,
    pub wish: Option<&'w Wish<'w>>,
    pub reads: BTreeSet<Slot>,
    /// Those that have not been given up.
    pub ways: VecDeque<Way>,
    /// Why the last one was.
    pub obstacle: String,
    /// None if it is not compared.
    key: Option<Key>,
    before: Value,
    after: Value,
}

impl<'w> Subject<'w> {
    pub fn all(sources: &Sources, objects: &[Judged<'_>], wishes: &'w [Wish<'w>]) -> Vec<Self> {
        let (mut of_charts, mut of_objects) = (HashMap::new(), HashMap::new());
        for wish in wishes {
            match wish.of {
                WishedFor::Values(chart, _) => of_charts.insert(chart.file().source.id, wish),
                WishedFor::Repairs(manifest, _) => of_objects.insert(manifest.id, wish),
            };
        }
        let releases =
            sources.charts.iter().filter_map(|it| Self::release(it, of_charts.get(&it.file().source.id).copied()));
        let mut all = Vec::from_iter(releases);
        let judged = HashSet::<_>::from_iter(objects.iter().map(|object| object.manifest.id));
        let overlays = HashMap::<_, _>::from_iter(sources.overlays.iter().map(|it| (it.file.source.id, it)));
        for (file, unit) in built_files(sources) {
            let own =
                Vec::from_iter(file.manifests.iter().filter(|it| judged.contains(&it.id) && it.following.is_none()));
            let authorship =
                overlays.get(&file.source.id).filter(|_| !own.is_empty()).map(|it| Authorship::of(&it.recipe));
            for manifest in own {
                let written = authorship.as_ref().map_or_else(|| Written::plainly(manifest), |it| it.written(manifest));
                all.push(Self::object(manifest, unit, &written, of_objects.get(&manifest.id).copied()));
            }
        }
        all
    }

    fn new(name: String, key: Option<Key>, before: Value, wish: Option<&'w Wish<'w>>) -> Self {
        let (reads, ways) = Default::default();
        Self {
            name,
            wish,
            reads,
            ways,
            obstacle: "no place was found for it".into(),
            key,
            after: before.clone(),
            before,
        }
    }

    fn release(chart: &Chart, wish: Option<&'w Wish<'w>>) -> Option<Self> {
        let installer = chart.installer()?;
        // The values of a chart that generates installers may hold the cures of their releases.
        let is_parent = chart.file().manifests.iter().any(|it| InstallerKind::of(&it.identity).is_some());
        let key = (wish.is_some() || !is_parent).then(|| (installer.unit.clone(), None));
        let mut subject =
            Self::new(format!("{} at {}", installer.name, installer.place), key, chart.values().merged.clone(), wish);
        subject.reads.extend(chart.values().spots().map(Slot::of));
        match &installer.last_word {
            Some(LastWord::Parameters(list)) => drop(subject.reads.insert(Slot::of(list))),
            Some(LastWord::Patch(manifest, written)) => subject.reads.extend(Slot::of_lists(manifest, written)),
            None => {}
        }
        if let Some(WishedFor::Values(_, settings)) = wish.map(|wish| &wish.of) {
            settings.iter().for_each(|(key, value)| put(&mut subject.after, key, value.clone()));
            subject.ways = ways::for_values(chart, installer, settings).into();
        }
        Some(subject)
    }

    fn object(manifest: &Manifest, unit: &FilePath, written: &Written, wish: Option<&'w Wish<'w>>) -> Self {
        let name = format!("{} in {}", manifest.identity.describe(), manifest.source().name);
        let mut subject = Self::new(name, Some(key_of(unit, manifest)), value_of(manifest), wish);
        subject.reads.extend(written.spots.iter().map(Slot::of).chain(Slot::of_lists(manifest, written)));
        if let Some(WishedFor::Repairs(_, edits)) = wish.map(|wish| &wish.of) {
            subject.after = edited(subject.before.clone(), edits);
            subject.ways = ways::for_repairs(manifest, written, edits).into();
        }
        subject
    }

    pub fn way(&self) -> Option<&Way> {
        self.ways.front()
    }

    pub fn give_up(&mut self, obstacle: String) {
        self.ways.pop_front();
        self.obstacle = obstacle;
    }

    pub fn is_as_meant_in(&self, State(state): &State<'_>) -> bool {
        let meant = if self.way().is_some() { &self.after } else { &self.before };
        self.key.as_ref().is_none_or(|key| {
            state.get(key).is_some_and(|now| match now {
                Found::Release(chart) => leaves(&chart.values().merged) == leaves(meant),
                Found::Object(manifest) => leaves(&value_of(manifest)) == leaves(meant),
            })
        })
    }
}

enum Found<'s> {
    Release(&'s Chart),
    Object(&'s Manifest),
}

/// The subjects in another reading of the repository.
pub struct State<'s>(HashMap<Key, Found<'s>>);

impl<'s> State<'s> {
    pub fn of(sources: &'s Sources) -> Self {
        let releases =
            sources.charts.iter().filter_map(|it| Some(((it.installer()?.unit.clone(), None), Found::Release(it))));
        let objects = built_files(sources)
            .flat_map(|(file, unit)| file.manifests.iter().map(|it| (key_of(unit, it), Found::Object(it))));
        Self(releases.chain(objects).collect())
    }
}

/// Those that Helm has not rendered, each with its unit.
fn built_files(sources: &Sources) -> impl Iterator<Item = (&File, &PathBuf)> {
    let rendered = HashSet::<_>::from_iter(sources.charts.iter().map(|chart| chart.file().source.id));
    sources.input.files.iter().filter_map(move |file| match &file.role {
        Role::Rendered(unit) if !rendered.contains(&file.source.id) => Some((file, unit)),
        _ => None,
    })
}

fn key_of(unit: &FilePath, Manifest { identity: it, .. }: &Manifest) -> Key {
    (unit.to_owned(), Some([it.kind.clone(), it.namespace.clone().unwrap_or_default(), it.name.clone()]))
}

fn value_of(manifest: &Manifest) -> Value {
    serde_json::from_str(&manifest.json).unwrap_or_default()
}

fn leaves(value: &Value) -> Leaves {
    let is_leaf = |(_, value): &(Path, &Value)| !value.is_null() && !value.is_object() && !value.is_array();
    descendants(value).into_iter().filter(is_leaf).map(|(key, value)| (key, value.clone())).collect()
}
