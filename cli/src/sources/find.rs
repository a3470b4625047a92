//! Sorts what is at and below the given paths into files, charts and kustomizations.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Error;

use super::kustomization::{self, Kustomization, real_path};
use crate::charts::{ChartFolder, is_archive, is_in_registry};
use crate::source::{distinct, walk};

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
    let named = HashSet::<_>::from_iter(paths.iter().map(|path| real_path(path)));
    let mut entries = Vec::new();
    for path in &paths {
        entries.extend(kustomization::file_in(path));
        for entry in walk(path, |folder| ChartFolder::of(folder).is_some()) {
            entry.map_or_else(|error| found.failures.push(error), |entry| entries.push(entry));
        }
    }
    // The walk does not list a file that is called just `Kustomization`.
    let folders = BTreeSet::from_iter(
        entries.iter().filter(|entry| !named.contains(&real_path(entry))).flat_map(|entry| entry.parent()),
    );
    let files = distinct(folders.into_iter().filter_map(kustomization::file_in));
    // A broken kustomization keeps its folder too, since its fragments are no manifests.
    let mut claimed_folders = Vec::new();
    let mut kustomizations = Vec::new();
    for file in files {
        match Kustomization::read(&file) {
            Ok(Some(kustomization)) => kustomizations.push(kustomization),
            Ok(None) => {}
            Err(error) => {
                found.failures.push(error);
                claimed_folders.extend(file.parent().map(real_path));
            }
        }
    }
    let included = HashSet::<_>::from_iter(
        kustomizations.iter().flat_map(|it| it.layers().into_iter().skip(1)).map(|it| real_path(&it.folder)),
    );
    let is_overlay = |it: &Kustomization| {
        let folder = real_path(&it.folder);
        named.contains(&folder) || (!it.is_component && !included.contains(&folder))
    };
    let (mut overlays, parts): (Vec<_>, Vec<_>) = kustomizations.into_iter().partition(is_overlay);
    // A component that no overlay uses still holds only fragments.
    let unused_parts = parts.iter().map(|part| real_path(&part.folder)).filter(|folder| !included.contains(folder));
    claimed_folders.extend(unused_parts);
    overlays.retain(|overlay| can_build(overlay));
    let layers = || overlays.iter().flat_map(Kustomization::layers);
    let used = HashSet::<_>::from_iter(layers().flat_map(|layer| &layer.files).map(|file| real_path(file)));
    let built_folders = Vec::from_iter(layers().map(|layer| real_path(&layer.folder)));

    for entry in distinct(entries) {
        let real = real_path(&entry);
        let is_in = |folders: &[PathBuf]| folders.iter().any(|folder| real.starts_with(folder));
        if is_in_registry(&entry) || is_archive(&entry) || entry.is_dir() {
            if named.contains(&real) || ChartFolder::of(&entry) != Some(ChartFolder::Library) {
                found.units.push(Unit::Chart(entry));
            }
        } else if named.contains(&real) || !(used.contains(&real) || is_in(&built_folders) || is_in(&claimed_folders)) {
            found.units.push(Unit::File(entry));
        } else if let Some(position) = overlays.iter().position(|overlay| overlay.real_file == real) {
            found.units.push(Unit::Overlay(overlays.remove(position)));
        } else if !used.contains(&real) && !is_in(&claimed_folders) {
            found.unused.push(entry);
        }
    }
    found.units.extend(overlays.into_iter().map(Unit::Overlay));
    found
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
