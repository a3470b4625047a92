//! Loads the entries, and follows each installer among them to what it installs.
//!
//! What an installer uses is judged only as it installs it. So the work goes in an order that finds that out early.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::find::Entry;
use super::forest::{Descent, Forest, Root};
use super::gitops::{Absent, Checkouts, Content, InstallerKind, Installs, Layer, Request};
use super::install::Label;
use super::load::{Loaded, Loader, Reach};
use super::unjudged::Unjudged;
use crate::model::{Following, Manifest, ManifestId, Place};
use crate::text::yaml::{Node, Spot};
use crate::text::{Source, real_path, shown_path};
use crate::tools::Progress;

const MAX_INSTALLED: usize = 5000;
const MAX_DEPTH: usize = 16;
/// One chart may generate Applications at two levels. At more, it generates them without end.
const MAX_RECURRENCES: usize = 2;

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    /// Files, and the overlays that may install folders.
    First,
    Overlays,
    Charts,
}

/// An installer that has not been followed yet.
struct Job {
    kind: InstallerKind,
    unit: usize,
    manifest: Manifest,
    /// With the installer's place.
    plan: Option<(Vec<Installs>, Place)>,
}

#[derive(Default)]
pub struct Followed {
    pub loaded: Vec<Loaded>,
    pub outcomes: HashMap<ManifestId, Following>,
    pub unjudged: Unjudged,
}

pub struct Follower<'f> {
    loader: &'f Loader<'f>,
    checkouts: Checkouts<'f>,
    progress: Progress,
    forest: Forest,
    /// By the position of their root.
    unloaded: Vec<(usize, Stage, Entry)>,
    jobs: Vec<Job>,
    paths_taken: HashSet<PathBuf>,
    result: Followed,
}

impl<'f> Follower<'f> {
    pub fn new(loader: &'f Loader<'f>, entries: Vec<Entry>, named: &'f [PathBuf]) -> Self {
        let is_named_chart = |entry: &Entry| matches!(entry, Entry::Chart(path) if named.contains(path));
        let root = |entry: &Entry| Root { path: real_path(entry.path()), is_kept: is_named_chart(entry) };
        let mut forest = Forest::default();
        forest.roots.extend(entries.iter().map(root));
        let unloaded = entries.into_iter().enumerate().map(|(root, entry)| (root, stage_of(&entry), entry)).collect();
        let (checkouts, progress) =
            (Checkouts::new(&loader.shelf, named), Progress::new("reading the repository", "part"));
        let (jobs, paths_taken, result) = Default::default();
        Self { loader, checkouts, progress, forest, unloaded, jobs, paths_taken, result }
    }

    pub fn run(mut self) -> (Followed, Forest) {
        // Releases wait for the overlays that hold their sources and values.
        while self.load(Stage::First)
            || self.follow(|kind| kind != InstallerKind::HelmRelease, false)
            || self.load(Stage::Overlays)
            || self.follow(|kind| kind != InstallerKind::HelmRelease, true)
            || self.follow(|_| true, true)
            || self.load(Stage::Charts)
        {}
        self.progress.finish();
        let standing = self.forest.standing();
        let is_judged =
            Vec::from_iter(self.forest.units.iter().map(|it| standing[it.root] && !self.forest.is_superseded(it)));
        let units = std::mem::take(&mut self.forest.units).into_iter().zip(is_judged);
        let mut units = Vec::from_iter(units.filter_map(|(unit, is_judged)| is_judged.then_some(unit)));
        units.sort_by_key(|unit| unit.root);
        (Followed { loaded: units.into_iter().map(|unit| unit.loaded).collect(), ..self.result }, self.forest)
    }

    /// Whether there was anything to load.
    fn load(&mut self, stage: Stage) -> bool {
        let standing = self.forest.standing();
        let due = Vec::from_iter(self.unloaded.extract_if(.., |(root, own, _)| *own == stage && standing[*root]));
        for (.., entry) in &due {
            if let Entry::Unbuilt(overlay, _) = entry {
                self.result.unjudged.add_files(overlay.layers().iter().flat_map(|layer| &layer.files));
            }
        }
        let (is_any, loader, progress) = (!due.is_empty(), self.loader, &self.progress);
        let load = |(root, stage, entry): (usize, Stage, Entry)| {
            if stage != Stage::First {
                progress.step(&shown_path(entry.path()));
            }
            (root, loader.load(entry))
        };
        for (root, all) in Vec::from_par_iter(due.into_par_iter().map(load)) {
            all.into_iter().for_each(|loaded| self.add(root, loaded, None));
        }
        is_any
    }

    fn add(&mut self, root: usize, loaded: Loaded, descent: Option<Descent>) {
        let unit = self.forest.units.len();
        let manifests =
            loaded.file().filter(|_| self.loader.reach > Reach::Paths).into_iter().flat_map(|it| &it.manifests);
        for manifest in manifests.filter(|manifest| !manifest.is_sealed) {
            let job = |kind| Job { kind, unit, manifest: manifest.clone(), plan: None };
            self.jobs.extend(InstallerKind::of(&manifest.identity).map(job));
        }
        self.forest.add(root, loaded, descent);
    }

    /// Whether any installer has been dealt with.
    fn follow(&mut self, is_meant: fn(InstallerKind) -> bool, is_last_try: bool) -> bool {
        let standing = self.forest.standing();
        let units = &self.forest.units;
        let jobs = Vec::from_iter(self.jobs.extract_if(.., |job| is_meant(job.kind) && standing[units[job.unit].root]));
        let plan = |mut job: Job| {
            let plan = job.plan.take().map_or_else(|| self.plan(&job, &standing, is_last_try), Ok);
            (job, plan)
        };
        let (mut planned, mut is_any) = (Vec::new(), false);
        for (job, plan) in Vec::from_par_iter(jobs.into_par_iter().map(plan)) {
            match plan {
                Ok(plan) => planned.push(Job { plan: Some(plan), ..job }),
                Err(error) if error.is::<Absent>() && !is_last_try => self.jobs.push(job),
                Err(error) => {
                    self.result.outcomes.entry(job.manifest.id).or_default().obstacles.push(format!("{error:#}"));
                    self.spare(&job, &standing);
                    is_any = true;
                }
            }
        }
        let ready = self.without_held(planned);
        is_any |= !ready.is_empty();
        self.install(ready);
        is_any
    }

    /// Notes all that an installer may read which could not be followed.
    fn spare(&mut self, Job { unit, manifest, .. }: &Job, standing: &[bool]) {
        let (object, unjudged) = (manifest.with_node(Node::to_value), &mut self.result.unjudged);
        unjudged.add_spots(&self.forest.units[*unit].written(manifest).spots);
        unjudged.add_named_by(&object);
        for reference in object["spec"]["valuesFrom"].as_array().into_iter().flatten() {
            let [kind, name] = ["kind", "name"].map(|key| reference[key].as_str().unwrap_or_default());
            if let Some(peer) = self.forest.find(*unit, standing, kind, None, name) {
                unjudged.add_spots(&peer.written.spots);
                unjudged.add_files(&peer.files);
            }
        }
    }

    /// Puts back the jobs that lie in a folder which another root is about to install, perhaps with patches.
    fn without_held(&mut self, planned: Vec<Job>) -> Vec<Job> {
        let root_of = |job: &Job| self.forest.units[job.unit].root;
        let mut installers = HashMap::<PathBuf, Vec<usize>>::new();
        for job in &planned {
            let folders = job.plan.iter().flat_map(|(all, _)| all).filter_map(|it| it.content.folder());
            folders.for_each(|folder| installers.entry(real_path(folder)).or_default().push(root_of(job)));
        }
        let is_held = |job: &Job| {
            let Root { path, is_kept } = &self.forest.roots[root_of(job)];
            !is_kept && path.ancestors().filter_map(|it| installers.get(it)).flatten().any(|root| *root != root_of(job))
        };
        let (held, ready): (Vec<_>, Vec<_>) = planned.into_iter().partition(is_held);
        if ready.is_empty() {
            return held;
        }
        self.jobs.extend(held);
        ready
    }

    fn plan(&self, job: &Job, standing: &[bool], is_last_try: bool) -> Result<(Vec<Installs>, Place)> {
        let (unit, manifest) = (&self.forest.units[job.unit], &job.manifest);
        let (written, (generator, generated_values)) =
            (unit.written(manifest), unit.generator_of(&manifest.identity.name));
        let as_built =
            || Place { source: manifest.provenance.file.clone(), span: manifest.locate(&Default::default()) };
        let place =
            written.spots.last().map(|spot| Place::of(&spot.key("kind"))).or(generator).unwrap_or_else(as_built);
        let object = manifest.with_node(Node::to_value);
        let is_it = |Descent { installer, .. }: &Descent| {
            (&installer.identity.kind, &installer.identity.name) == (&manifest.identity.kind, &manifest.identity.name)
                && installer.with_node(Node::to_value)["spec"] == object["spec"]
        };
        match self.forest.descents(job.unit).position(is_it) {
            // It manages itself, and is being followed already.
            Some(0) => return Ok((Vec::new(), place)),
            found => ensure!(found.is_none(), "it is part of a cycle: what it installs leads back to it"),
        }
        let home = unit.loaded.file().and_then(|file| file.home.as_deref());
        let request = Request {
            manifest,
            object,
            namespace: manifest.identity.namespace.as_deref().or(home),
            written,
            place: place.clone(),
            generated_values,
            is_applied_server_side: unit.descent.as_ref().is_some_and(|descent| descent.is_applied_server_side),
            is_last_try,
            origin: &self.forest.roots[unit.root].path,
            find: &|kind, namespace, name| self.forest.find(job.unit, standing, kind, namespace, name),
            checkouts: &self.checkouts,
            shelf: &self.loader.shelf,
        };
        let all = job.kind.plan(&request)?;
        let above = Vec::from_iter(self.forest.descents(job.unit).map(|descent| descent.folder.as_ref()));
        ensure!(above.len() < MAX_DEPTH, "installers are nested deeper than the limit of {MAX_DEPTH} levels");
        for folder in all.iter().filter_map(|installs| installs.content.folder()).map(real_path) {
            let recurrences = above.iter().filter(|earlier| **earlier == Some(&folder)).count();
            ensure!(recurrences < MAX_RECURRENCES, "it is part of a cycle: what it installs has generated it");
        }
        Ok((all, place))
    }

    fn install(&mut self, jobs: Vec<Job>) {
        let count = jobs.iter().filter_map(|job| job.plan.as_ref()).map(|(all, _)| all.len()).sum::<usize>();
        let is_runaway = self.paths_taken.len() + count > MAX_INSTALLED;
        let mut tasks = Vec::new();
        for Job { unit, manifest, plan, .. } in jobs {
            let outcome = self.result.outcomes.entry(manifest.id).or_default();
            let Some((all, place)) = plan.filter(|_| !is_runaway) else {
                outcome.obstacles.push(format!("the repository installs more than the limit of {MAX_INSTALLED} parts"));
                continue;
            };
            for installs in all {
                let name = format!("{}@{}", installs.name, installs.namespace.as_deref().unwrap_or_default())
                    .replace('/', "-");
                let below = self.forest.path_of(&self.forest.units[unit]);
                let paths = (1..).map(|count| below.join(format!("{name}@{count}")));
                let path = paths.into_iter().find(|path| self.paths_taken.insert(path.clone())).unwrap_or_default();
                tasks.push((unit, manifest.clone(), place.clone(), path, installs));
            }
        }
        let run = |(parent, manifest, place, path, installs): (usize, Manifest, Place, PathBuf, Installs)| {
            self.progress.step(&manifest.identity.describe());
            let (folder, values) = (installs.content.folder().map(real_path), values_of(&installs.content));
            let is_applied_server_side = installs.is_applied_server_side;
            let descent = Descent { parent, installer: manifest.clone(), folder, is_applied_server_side };
            let kind = manifest.identity.kind.trim_end_matches("Set");
            (manifest.id, descent, values, self.loader.install(installs, &Label { kind, place: &place, unit: &path }))
        };
        for (id, descent, values, result) in Vec::from_par_iter(tasks.into_par_iter().map(run)) {
            let root = self.forest.units[descent.parent].root;
            match result {
                Ok(all) => all.into_iter().for_each(|loaded| self.add(root, loaded, Some(descent.clone()))),
                Err(error) => {
                    self.result.outcomes.entry(id).or_default().obstacles.push(format!("{error:#}"));
                    self.result.unjudged.add_spots(&values);
                }
            }
        }
    }
}

fn stage_of(entry: &Entry) -> Stage {
    let mentions_one = |file: &PathBuf| Source::read(file).is_ok_and(|it| InstallerKind::is_mentioned_in(&it.text));
    match entry {
        Entry::Chart(_) => Stage::Charts,
        Entry::Overlay(overlay, _) if !overlay.layers().iter().flat_map(|it| &it.files).any(mentions_one) => {
            Stage::Overlays
        }
        _ => Stage::First,
    }
}

fn values_of(content: &Content) -> Vec<Spot> {
    let Content::Chart(request) = content else { return Vec::new() };
    let read =
        request.layers.iter().filter_map(|layer| if let Layer::Read(layer) = layer { Some(layer) } else { None });
    read.flat_map(|layer| layer.spots.clone()).collect()
}
