//! Sorts what is at and below the given paths into files, charts and kustomizations.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Error;

use super::kustomization::{self, Kustomization, real_path};
use crate::charts::{ChartFolder, is_archive, is_in_registry};
use crate::source::{distinct, walk};

/// The real paths of what the user named.
type Named = HashSet<PathBuf>;

/// Something that is installed as a whole.
pub enum Unit {
    File(PathBuf),
    Chart(PathBuf),
    Overlay(Kustomization),
}

#[derive(Default)]
pub struct Found {
    /// In the order of the paths.
    pub units: Vec<Unit>,
    /// Files in the folder of a kustomization, or below it, that none of them uses.
    pub unused: Vec<PathBuf>,
    pub failures: Vec<Error>,
}

/// `can_build` tells whether a kustomization is built. The files of one that is not are read like any others.
pub fn find(paths: &[PathBuf], mut can_build: impl FnMut(&Kustomization) -> bool) -> Found {
    let mut found = Found::default();
    let paths = Vec::from_iter(paths.iter().map(|path| folder_meant(path, paths)));
    let named = HashSet::from_iter(paths.iter().map(|path| real_path(path)));
    let entries = found.list(&paths);
    let (kustomizations, broken) = found.read_kustomizations(&entries, &named);
    let (mut overlays, idle) = overlays_among(kustomizations, &named);
    overlays.retain(|overlay| can_build(overlay));

    let layers = || overlays.iter().flat_map(Kustomization::layers);
    let used = HashSet::<_>::from_iter(layers().flat_map(|layer| &layer.files).map(|file| real_path(file)));
    let built = Vec::from_iter(layers().map(|layer| layer.real_folder.clone()));
    let only_fragments = [broken, idle].concat();
    for entry in entries {
        let real = real_path(&entry);
        let is_in = |folders: &[PathBuf]| folders.iter().any(|folder| real.starts_with(folder));
        let is_its_file = |overlay: &Kustomization| real.parent() == Some(&overlay.real_folder) && used.contains(&real);
        if is_in_registry(&entry) || (is_archive(&entry) && entry.exists()) || entry.is_dir() {
            if named.contains(&real) || ChartFolder::of(&entry) != Some(ChartFolder::Library) {
                found.units.push(Unit::Chart(entry));
            }
        } else if named.contains(&real) || !(used.contains(&real) || is_in(&built) || is_in(&only_fragments)) {
            found.units.push(Unit::File(entry));
        } else if let Some(position) = overlays.iter().position(is_its_file) {
            found.units.push(Unit::Overlay(overlays.remove(position)));
        } else if !used.contains(&real) && !is_in(&only_fragments) {
            found.unused.push(entry);
        }
    }
    found.units.extend(overlays.into_iter().map(Unit::Overlay));
    found
}

impl Found {
    /// The files, and the folders of charts, each once.
    fn list(&mut self, paths: &[PathBuf]) -> Vec<PathBuf> {
        let is_chart = |folder: &Path| ChartFolder::of(folder).is_some();
        let mut entries = Vec::new();
        for path in paths {
            // The walk does not list a file that is called just `Kustomization`.
            entries.extend(kustomization::file_in(path).filter(|_| !is_chart(path)));
            for entry in walk(path, is_chart) {
                entry.map_or_else(|error| self.failures.push(error), |entry| entries.push(entry));
            }
        }
        distinct(entries)
    }

    /// Those beside the entries that the user did not name, and the folders of those that cannot be read.
    fn read_kustomizations(&mut self, entries: &[PathBuf], named: &Named) -> (Vec<Kustomization>, Vec<PathBuf>) {
        let listed = entries.iter().filter(|entry| !named.contains(&real_path(entry)));
        let folders = BTreeSet::from_iter(listed.filter_map(|entry| entry.parent()));
        let (mut kustomizations, mut broken) = (Vec::new(), Vec::new());
        for file in distinct(folders.into_iter().filter_map(kustomization::file_in)) {
            match Kustomization::read(&file) {
                Ok(kustomization) => kustomizations.extend(kustomization),
                Err(error) => {
                    self.failures.push(error);
                    broken.extend(file.parent().map(real_path));
                }
            }
        }
        (kustomizations, broken)
    }
}

/// The kustomizations that are installed, and the folders of the components that none of them uses.
fn overlays_among(kustomizations: Vec<Kustomization>, named: &Named) -> (Vec<Kustomization>, Vec<PathBuf>) {
    let included_by = |includers: &[Kustomization]| {
        let layers = includers.iter().flat_map(|includer| includer.layers().into_iter().skip(1));
        HashSet::<_>::from_iter(layers.map(|layer| layer.real_folder.clone()))
    };
    let included = included_by(&kustomizations);
    let is_overlay = |it: &Kustomization| {
        named.contains(&it.real_folder) || (!it.is_component && !included.contains(&it.real_folder))
    };
    let (mut overlays, mut rest): (Vec<_>, Vec<_>) = kustomizations.into_iter().partition(is_overlay);
    let reached = included_by(&overlays);
    rest.retain(|part| !reached.contains(&part.real_folder));
    // Bases that only include each other are built too, so that kustomize reports the cycle.
    let (components, bases): (Vec<_>, Vec<_>) = rest.into_iter().partition(|part| part.is_component);
    overlays.extend(bases);
    (overlays, components.into_iter().map(|component| component.real_folder).collect())
}

/// A `Chart.yaml` or a kustomization stands for its folder, unless a pattern such as `*.yaml` named it among others.
fn folder_meant(path: &Path, all: &[PathBuf]) -> PathBuf {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let is_named = |names: &[&str]| path.file_name().is_some_and(|name| names.iter().any(|known| name == *known));
    let marks_folder = (is_named(&["Chart.yaml"]) && ChartFolder::of(folder).is_some())
        || (is_named(&kustomization::FILE_NAMES) && path.is_file());
    let is_alone = || all.iter().filter(|other| other.parent() == path.parent() && other.is_file()).count() == 1;
    if marks_folder && is_alone() { folder.to_owned() } else { path.to_owned() }
}
